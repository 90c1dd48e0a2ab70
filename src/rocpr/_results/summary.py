"""The summary of one or more models on the same rows: as tables, as JSON, and in plain words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocpr._base.display import Block, Shown, TextTable, count, number, percent
from rocpr._base.errors import listing, plural
from rocpr._base.types import Estimate, Threshold, cached
from rocpr._inputs.labels import REST
from rocpr._metrics import distribution
from rocpr._metrics.registry import AVERAGE_PRECISION, METRICS, ROC_AUC, for_model
from rocpr._results.certainty import Certainty
from rocpr._results.core import Core
from rocpr._table import points
from rocpr._table.points import OperatingPoint
from rocpr.measures import MEASURES

HEADLINES = (ROC_AUC, AVERAGE_PRECISION)
POINT_COLUMNS = {"flagged": "Flagged", "tp": "TP", "fp": "FP", "fn": "FN", "tn": "TN"} | {
    name: MEASURES[name].display for name in ("precision", "recall", "specificity", "f1")
}


def no_skill(prevalence: float) -> dict[str, float]:
    """Each figure for scores that are unrelated to the labels."""
    return {
        "roc_auc": 0.5,
        "average_precision": prevalence,
        "gini": 0.0,
        "ks": 0.0,
        "equal_error_rate": 0.5,
        "break_even": prevalence,
        "brier": prevalence * (1 - prevalence),
        "log_loss": distribution.entropy(prevalence),
    }


def headline_header(level: float) -> list[str]:
    return [cell for each in HEADLINES for cell in (each.display, f"{percent(level)} interval")]


def facts(ev: Core) -> dict[str, Any]:
    """What every JSON result says of the data."""
    return {
        "rows": ev.rows,
        "dropped": ev.dropped,
        "positives": ev.positives,
        "negatives": ev.negatives,
        "positive_label": ev.positive_label,
        "prevalence": ev.prevalence,
        "observations": dict(zip(("positive", "negative"), ev.observations, strict=True)),
    }


def describe(ev: Core) -> str:
    """What every text result says of the data."""
    weighting, (positives, negatives) = ev.count_table.weighting, ev.observations
    names = ["" if label is None else f" ({label if label == REST else repr(label)})" for label in ev.classes]
    size = plural(ev.rows, "row")
    if positives + negatives != ev.rows:
        size += f" standing for {positives + negatives:,}"
    said = [f"{size}: {positives:,} positive{names[0]} and {negatives:,} negative{names[1]}."]
    if positives + negatives < ev.rows:
        said.append("Those with a weight or count of zero are left out.")
    if (ev.positives, ev.negatives) != (positives, negatives):
        how = "Reweighted to the stated prevalence" if weighting.is_restated else "By weight"
        said.append(f"{how}, {count(ev.positives)} and {count(ev.negatives)}.")
    said.append(f"Prevalence {percent(ev.prevalence)}.")
    if ev.sample.rows is not None and ev.sample.rows.lower_for:
        said.append(f"Lower scores mean positive for {listing([repr(name) for name in ev.sample.rows.lower_for])}.")
    elif weighting.lower_is_positive:
        said.append("Lower scores mean positive.")
    if ev.sample.rows is not None and ev.sample.rows.cluster is not None:
        said.append("Intervals allow for clusters.")
    return " ".join(said)


def reading(models: Sequence[Core]) -> str:
    """Two or three sentences, on the model with the highest average precision."""
    ev = max(models, key=lambda model: model.average_precision())
    prevalence, area, precision = ev.prevalence, ev.roc_auc(), ev.average_precision()
    rarity = (
        f"about 1 row in {count(round(1 / prevalence))}"
        if 1e-300 < prevalence < 0.2
        else f"{percent(prevalence)} of rows"
    )
    subject = "The model" if len(models) == 1 else f"{ev.name!r}, which has the highest average precision,"
    said = [f"Positives are {rarity}, so flagging at random has precision {number(prevalence)}."]
    ranks = f"{subject} ranks a positive above a negative {percent(area)} of the time"
    found = f"averaged over the positives, {percent(precision)} of flagged rows are right"
    if prevalence < 0.2 and area > 0.5 and precision < area - 0.25:
        said.append(f"{ranks}, but with so many negatives ROC AUC flatters it: {found}.")
    else:
        lift = round(precision / max(prevalence, 1e-300), 1)
        times = f", {count(lift)} times the random rate" if lift != 1 else ", about the random rate"
        said.append(f"{ranks}; {found}{times}.")
    if ev.has_probabilities:
        half = ev.at(0.5)
        if half.flagged == 0:
            top = distribution.score_range(ev.count_table)[1]
            said.append(f"A threshold of 0.5 flags nothing, as the highest score is {number(top)}.")
        elif half.fn + half.tn == 0:
            said.append("A threshold of 0.5 flags everything.")
        elif half.recall < 0.5:
            said.append(f"A threshold of 0.5 misses {percent(half.fnr)} of the positives.")
    return " ".join(said)


def point_grid(title: str, named: Sequence[tuple[str, OperatingPoint]]) -> list[Block]:
    """Points side by side, a row each, followed by the reason for whatever is undefined."""
    cells = [[point.describe(measure) for measure in POINT_COLUMNS] for _, point in named]
    rows = [[name, *(cell.partition(" (")[0] for cell in row)] for (name, _), row in zip(named, cells, strict=True)]
    reasons = {
        f"{title} is {cell}.": None
        for row in cells
        for title, cell in zip(POINT_COLUMNS.values(), row, strict=True)
        if cell.startswith("undefined")
    }
    return [TextTable([title, *POINT_COLUMNS.values()], rows), " ".join(reasons)]


@dataclass(frozen=True, eq=False)
class Summary(Shown):
    """Models on the same rows. Without a `threshold`, those whose scores are probabilities are shown at 0.5."""

    models: Sequence[Certainty]
    threshold: Threshold | Mapping[str, Threshold] | None = None
    """One for all models, or each one's own."""
    level: float = 0.95

    @cached
    def estimates(self) -> list[dict[str, Estimate]]:
        return [{each.name: ev.estimate(each.name, level=self.level) for each in HEADLINES} for ev in self.models]

    @cached
    def others(self) -> list[dict[str, float]]:
        def names(ev: Core) -> list[str]:
            return [
                "gini",
                "ks",
                "equal_error_rate",
                "break_even",
                *(["brier", "log_loss"] if ev.has_probabilities else []),
            ]

        return [{name: ev.value(name) for name in names(ev)} for ev in self.models]

    @cached
    def points(self) -> list[OperatingPoint | None]:
        if self.threshold is not None:
            return [ev.at(points.check_threshold(self.threshold_of(ev.name))) for ev in self.models]
        return [ev.at(0.5) if ev.has_probabilities else None for ev in self.models]

    def threshold_of(self, name: str) -> Any:
        return for_model(name, {"threshold": self.threshold})["threshold"]

    def caveats(self) -> list[str]:
        """Why an interval is absent or unusual."""
        named: dict[str, dict[str, None]] = {}
        for ev, estimates in zip(self.models, self.estimates, strict=True):
            for note in filter(None, (estimate.note for estimate in estimates.values())):
                named.setdefault(note, {})[repr(ev.name)] = None
        return [f"For {listing(list(names))}, {note}." for note, names in named.items()]

    def to_dict(self) -> dict[str, Any]:
        chance = no_skill(self.models[0].prevalence)
        models: list[dict[str, Any]] = [
            {"name": ev.name}
            | {name: estimate.to_dict() | {"no_skill": chance[name]} for name, estimate in estimates.items()}
            | {name: {"value": value, "no_skill": chance[name]} for name, value in others.items()}
            | {"at_threshold": point}
            for ev, estimates, others, point in zip(self.models, self.estimates, self.others, self.points, strict=True)
        ]
        for ev, model in zip(self.models, models, strict=True):  # an approximate table has certain bounds
            for name, bounds in ev.count_table.bounds.items():
                model[name]["bounds"] = bounds._asdict()
        notes = [*self.models[0].notes, *self.caveats()]
        return facts(self.models[0]) | {"models": models, "reading": reading(self.models), "notes": notes}

    def headline_grid(self) -> TextTable:
        chance = no_skill(self.models[0].prevalence)
        rows = [
            [ev.name, *(cell for each in estimates.values() for cell in (number(each.value), each.span()))]
            for ev, estimates in zip(self.models, self.estimates, strict=True)
        ]
        no_skill_row = [cell for each in HEADLINES for cell in (number(chance[each.name]), "")]
        return TextTable(["", *headline_header(self.level)], [*rows, ["no skill", *no_skill_row]])

    def headline_blocks(self) -> list[Block]:
        return [describe(self.models[0]), self.headline_grid(), *self.caveats()]

    def blocks(self) -> list[Block]:
        names = list({name: None for others in self.others for name in others})
        others = [
            *zip((ev.name for ev in self.models), self.others, strict=True),
            ("no skill", no_skill(self.models[0].prevalence)),
        ]
        blocks: list[Block] = [
            *self.headline_blocks(),
            TextTable(
                ["", *(METRICS[name].display for name in names)],
                [
                    [model, *(number(row.get(name, math.nan)) if name in row else "" for name in names)]
                    for model, row in others
                ],
            ),
        ]
        if shown := [(ev.name, point) for ev, point in zip(self.models, self.points, strict=True) if point]:
            if isinstance(self.threshold, Mapping):
                blocks += point_grid("", [(f"{name} at {point.threshold}", point) for name, point in shown])
            else:
                blocks += point_grid(f"At {shown[0][1].threshold}", shown)
        return [*blocks, reading(self.models)]
