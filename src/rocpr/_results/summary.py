"""The summary of one or more models on the same rows: as tables, as JSON, and in plain words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocpr._base.display import Block, TextTable, count, number, percent
from rocpr._base.errors import listing, plural
from rocpr._base.types import cached
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.labels import REST
from rocpr._metrics import distribution
from rocpr._metrics.registry import METRICS, Metric, MetricParams, threshold_of
from rocpr._render.estimates import Estimates
from rocpr._render.printout import Record
from rocpr._results.certainty import Certainty
from rocpr._results.core import Core
from rocpr._results.judged import areas, tabulate
from rocpr._table import points
from rocpr._table.points import OperatingPoint
from rocpr.measures import MEASURES

POINT_COLUMNS = {"flagged": "Flagged", "tp": "TP", "fp": "FP", "fn": "FN", "tn": "TN"} | {
    name: MEASURES[name].display for name in ("precision", "recall", "specificity", "f1")
}


def facts(ev: Core) -> Record:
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
    rows = [[name, *map(point.text, POINT_COLUMNS)] for name, point in named]
    undefined = ((point, name) for _, point in named for name in POINT_COLUMNS if math.isnan(point[name]))
    reasons = dict.fromkeys(f"{POINT_COLUMNS[name]} is {point.describe(name)}." for point, name in undefined)
    return [TextTable([title, *POINT_COLUMNS.values()], rows), " ".join(reasons)]


@dataclass(frozen=True, eq=False)
class Summary:
    """Models on the same rows. Without a threshold, those whose scores are probabilities are shown at 0.5."""

    models: Sequence[Certainty]
    params: MetricParams
    level: float = 0.95

    @cached
    def areas(self) -> Estimates:
        return tabulate("model", {ev.name: ev for ev in self.models}, areas(), IntervalOptions(self.level))

    def _others(self, ev: Core) -> list[Metric]:
        has_them = ev.has_probabilities
        return [each for each in METRICS.values() if each.in_summary and (has_them or not each.needs_probabilities)]

    def _point(self, ev: Core) -> OperatingPoint | None:
        if (threshold := threshold_of(ev.name, self.params.get("threshold"))) is not None:
            return ev.at(points.check_threshold(threshold))
        return ev.at(0.5) if ev.has_probabilities else None

    def record(self, more: Sequence[Record] = ()) -> Record:
        """With `more` keys for each model."""

        def of_model(place: int, ev: Certainty) -> Record:
            table, found = ev.count_table, self.areas.by_metric(place)
            for each in self._others(ev):
                found[each.name] = {"value": float(each.value(table)), "no_skill": each.no_skill_value(table)}
            for name, bounds in table.bounds.items():  # an approximate table has certain bounds
                found[name]["bounds"] = bounds._asdict()
            return {"name": ev.name, **found, "at_threshold": self._point(ev), **(more[place] if more else {})}

        models, notes = [of_model(*each) for each in enumerate(self.models)], self.models[0].notes
        said = {"reading": reading(self.models), "notes": [*notes, *self.areas.caveats()]}
        return facts(self.models[0]) | {"models": models, **said}

    def headline_blocks(self) -> list[Block]:
        lines = [[ev.name, *self.areas.texts(k)] for k, ev in enumerate(self.models)]
        lines.append(["no skill", *(text for cell in self.areas.cells(0) for text in (number(cell.no_skill), ""))])
        return [describe(self.models[0]), TextTable(["", *self.areas.header()], lines), *self.areas.caveats()]

    def blocks(self) -> list[Block]:
        own = [self._others(ev) for ev in self.models]
        others, table = max(own, key=len), self.models[0].count_table
        lines = [
            [ev.name, *(number(ev.value(each.name)) if each in has else "" for each in others)]
            for ev, has in zip(self.models, own, strict=True)
        ]
        lines.append(["no skill", *(number(each.no_skill_value(table)) for each in others)])
        blocks: list[Block] = [*self.headline_blocks(), TextTable(["", *(each.display for each in others)], lines)]
        if shown := [(ev.name, point) for ev in self.models if (point := self._point(ev))]:
            if isinstance(self.params.get("threshold"), Mapping):
                blocks += point_grid("", [(f"{name} at {point.threshold}", point) for name, point in shown])
            else:
                blocks += point_grid(f"At {shown[0][1].threshold}", shown)
        return [*blocks, reading(self.models)]
