"""A gate for pipelines: all that it asks, of all rows and of each slice."""

import math
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from rocpr._base.display import Block, TextTable, as_markdown, percent, printable
from rocpr._base.errors import InputError, cautions, listing, option, plural, refuse_unexpected, unknown
from rocpr._base.types import IntArray, jsonable
from rocpr._inputs.masses import check_share
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.slices import Period, label_of
from rocpr._metrics import registry
from rocpr._metrics.registry import MetricParams
from rocpr._render.printout import Record
from rocpr._results.build import build
from rocpr._results.comparison import Comparison
from rocpr._results.evaluation import model_name
from rocpr._results.gate import Requirement, Verdict, against_baseline
from rocpr._results.grid import ResultGrid
from rocpr._results.groups import Groups
from rocpr._results.judged import Asked, Judged, Names, Result, named
from rocpr._results.sliced import Sliced

MOST_UNSCORED = 0.05
"""The share of the rows, or with a baseline of those that it scores, which a model may leave without a score."""
_DROPPED: Record = {"metric": None, "dropped_rows": True}
_MOST_REASONS = 10


class CheckKeywords(MetricParams, RowKeywords, total=False):
    """What narrows the metrics down, and how to take the rows."""


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """A gate's verdict. `rocpr.check` makes it. It is true if it `passed`, and prints as its `reason`."""

    passed: bool
    reason: str
    """One line, which starts with PASS or FAIL."""
    checks: Sequence[Verdict]
    """Each with its own `passed`, `reason` and `details`."""
    notes: Sequence[str]
    unchecked: str
    """Which slices were not checked in full, as the `reason` says too."""
    _grid: ResultGrid[Judged]
    _params: MetricParams

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return printable(self.reason)

    def to_dict(self) -> dict[str, Any]:
        """What `rocpr check --json` prints."""
        found = {"passed": self.passed, "reason": self.reason, "rows": (first := self._grid.first).rows}
        notes = [*self.notes, *filter(None, [self.unchecked])]
        return dict(jsonable(found | {"dropped": first.dropped, "checks": self.checks, "notes": notes}))

    def markdown(self, notes: Sequence[str] = ()) -> str:
        """A summary for a pull request, with any `notes` of your own."""
        lines = [["pass" if each.passed else "FAIL", each.reason] for each in self.checks]
        blocks: list[Block] = [TextTable(["Result", "Check"], lines, left=2)]
        blocks += dict.fromkeys([*notes, *self.notes, self.unchecked])
        blocks.append("The figures below are of the folds' rows pooled." * self._grid.has_folds)
        shown: MetricParams = {"average": self._params.get("average", "macro")} if self._grid.first.has_classes else {}
        blocks += self._grid.summary(shown).headline_blocks()
        return f"### rocpr check: {'passed' if self.passed else 'failed'}\n\n{as_markdown(blocks)}"


def check(
    labels: object,
    scores: object = None,
    *,
    require: Names = (),
    baseline: object = None,
    metrics: Names = (),
    margin: float | None = None,
    confidence: float | None = None,
    strict: bool = False,
    seed: int = 0,
    by: object = None,
    period: Period | None = None,
    folds: object = None,
    classes: Sequence[Hashable] | None = None,
    lower_is_positive_for: Names = (),
    **options: Unpack[CheckKeywords],
) -> Check:
    """A gate for pipelines: whether a model meets requirements, and is not worse than a baseline.

    Args:
        labels: Each row's true class. Or, in place of labels and scores, a result: one model, or a comparison of two.
        scores: The model's scores.
        require: Such as "roc_auc>=0.8", or "roc_auc.low>=0.8" for its confidence bound; or a list of those.
        baseline: The scores to compare with; with a comparison, that model's name.
        metrics: What to compare with the baseline. The default is average precision.
        margin: How much worse than the baseline is tolerated. The default is 0.
        confidence: How sure a verdict against the baseline, or a bound, must be. The default is 0.95.
        strict: Fail unless the model is shown not to be worse, and for any slice that lacks a class.
        seed: Fixes the random draws.
        by: Every slice must pass as well. This and the four after it are as for `rocpr.compare`.
        options: Those of `rocpr.evaluate`, and what narrows a metric down, such as `threshold=`.

    >>> check([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], require="roc_auc>=0.8")
    FAIL: ROC AUC of 'scores' is 0.750, which misses >= 0.8.
    """
    refuse_unexpected(options, sorted(CheckKeywords.__optional_keys__))
    how: Any = {name: value for name, value in options.items() if name in RowOptions._fields}
    params = registry.only(options, options.keys() - how.keys())
    gate = Gate.of(require, baseline is not None, metrics, margin, confidence, strict, seed)
    if isinstance(labels, Result):
        if how or lower_is_positive_for or any(each is not None for each in (scores, by, period, folds, classes)):
            raise InputError("a result already has its scores, slices and folds. Give those where it is made.")
        return gate.run(_in_order(ResultGrid.of(labels.with_slices()), baseline), params)
    if scores is None:
        raise InputError("give the labels and the scores to check, or a result such as rocpr.evaluate gives.")
    models = {model_name(scores): scores}
    if baseline is not None:
        is_named = model_name(baseline) not in (*models, "scores")
        models[model_name(baseline) if is_named else "baseline" + "_2" * ("baseline" in models)] = baseline
    members = build(
        labels,
        models,
        how,
        by=by,
        period=period,
        folds=folds,
        classes=classes,
        lower_is_positive_for=lower_is_positive_for,
    )
    return gate.run(ResultGrid(members), params)


def _in_order(grid: ResultGrid[Judged], baseline: object) -> ResultGrid[Judged]:
    """The model to check, and then any baseline."""
    if baseline is not None and not (isinstance(baseline, str) and baseline in grid):
        raise unknown("model", baseline if isinstance(baseline, str) else "with those scores", grid)
    if len(grid) != 1 + (baseline is not None):
        raise InputError(
            f"a gate takes one model, and perhaps a {option('baseline')}, not {listing(list(map(repr, grid)))}."
        )
    return ResultGrid({name: grid.members[name] for name in sorted(grid, key=lambda name: name == baseline)})


@dataclass(frozen=True)
class Gate:
    """What `check` was asked. Models are given as the one to check and then, if there is one, the baseline."""

    requirements: Sequence[Requirement]
    metrics: Names
    margin: float
    confidence: float
    strict: bool
    seed: int

    @staticmethod
    def of(
        require: Names,
        has_baseline: bool,
        metrics: Names,
        margin: float | None,
        confidence: float | None,
        strict: bool,
        seed: int,
    ) -> "Gate":
        requirements = list(map(Requirement.parse, [require] if isinstance(require, str) else require))
        baseline = option("baseline")
        if not requirements and not has_baseline:
            raise InputError(
                f"there is nothing to check. Give {option('require', 'roc_auc>=0.8')}, or a {baseline}, or both."
            )
        if not has_baseline and (margin is not None or metrics):
            raise InputError(
                f"{option('metrics')} and {option('margin')} are for the comparison with a {baseline}. Name one."
            )
        if confidence is not None and not has_baseline and not any(each.end for each in requirements):
            raise InputError(
                f"{option('confidence')} is for a {baseline}, or a bound such as 'roc_auc.low>=0.8'. Add one."
            )
        if (confidence := check_share(0.95 if confidence is None else confidence, "confidence", 0.95)) <= 0.5:
            raise InputError(f"confidence must be above 0.5, but is {confidence}.")
        return Gate(requirements, metrics, margin or 0.0, confidence, strict, seed)

    def run(self, grid: ResultGrid[Judged], params: MetricParams) -> Check:
        sliced = list(grid.slices.values())
        if self.strict and len(grid) == 1 and not sliced:
            raise InputError(
                f"{option('strict', True)} is for the comparison with a {option('baseline')}, or for slices. "
                f"Add {option('baseline')} or {option('by')}."
            )
        compared = named(self.metrics, params, ["average_precision"]) if len(grid) > 1 else ()
        asked, models = grid.ask([*(each.name for each in self.requirements), *compared], params), grid.tested()
        slices = len(sliced[0].slices.names) + len(sliced[0].slices.emptied) if sliced else 0
        dropped = [Verdict(False, f"{each[0].lower()}{each[1:-1]}", _DROPPED) for each in cautions(models[0].notes)]
        whole = (_unscored(models) or dropped) + self._verdicts(models, asked, slices)
        by_slice, unjudged = self._by_slice(grid, asked, slices) if sliced else ([], [])
        failed = [verdict for verdict in whole + by_slice if not verdict.passed]
        reasons = [verdict.reason for verdict in (failed or whole)[:_MOST_REASONS]]
        reasons += [f"and {more:,} more"] if (more := len(failed or whole) - _MOST_REASONS) > 0 else []
        line = f"{'FAIL' if failed else 'PASS'}: {'; '.join(reasons)}."
        line += f" It passes in {plural(slices - len(unjudged), 'slice')} too." * bool(by_slice and not failed)
        said = f"Not checked in full, for lack of a class: {listing(unjudged)}." * bool(unjudged)
        notes = [*models[0].notes, *(grid.left_out() if grid.has_folds else ())]
        return Check(not failed, f"{line} {said}".rstrip(), whole + by_slice, notes, said, grid, params)

    def _verdicts(
        self, models: Sequence[Judged], asked: Sequence[Asked], slices: int, is_slice: bool = False
    ) -> list[Verdict]:
        required = zip(self.requirements, asked, strict=False)
        found = [each.judge(models[0], params, self.confidence, self.seed) for each, (_, params) in required]
        for each in asked[len(found) :]:
            try:
                how = self.margin, self.confidence, self.strict, 1 + slices, self.seed
                found.append(against_baseline(Comparison(models), each, *how))
            except InputError as reason:
                if not is_slice:
                    raise
                cause = models[0].estimand(*each).too_few() or str(reason).rstrip(".")
                why = f"there is too little data to test against the baseline: {cause}"
                found.append(Verdict(False, why, {"metric": each.name, "too_little_data": True}))
        return found

    def _by_slice(
        self, grid: ResultGrid[Judged], asked: Sequence[Asked], count: int
    ) -> tuple[list[Verdict], list[str]]:
        """The verdicts in each slice, and the slices that lack a metric, for having one class or no weight.

        A metric that a slice does not have fails only if `strict`. One that it has, or would have but for missing
        values or its folds, must be shown to pass.
        """
        sliced, verdicts, unjudged = list(grid.slices.values()), [], []
        first, slices, rows = sliced[0], sliced[0].slices, grid.first.checked_rows()
        pooled = first if first.unfolded is None else first.unfolded
        sizes = dict(zip(slices.names, slices.sizes.tolist(), strict=True)) | dict.fromkeys(slices.emptied, 0)
        defined, with_both = set(first.defined), set(pooled.defined)
        of_one_class, gaps = self._of_one_class(pooled, asked), rows and rows.source.gaps
        for place, (key, size) in enumerate(sizes.items()):
            lacking: list[Verdict] = []
            if key in defined:
                found = self._verdicts([each[key] for each in sliced], asked, count, is_slice=True)
                if folds := listing(first[key].folds_left_out()):
                    lacking = self._all_but((), asked, f"fold {folds} has only one class")
            elif key in with_both:
                found = [Verdict(False, f"there are {first.lack}", {"metric": None, "too_little_data": True})]
            else:
                found = list((own := of_one_class.get(key, {})).values())
                lacking = self._all_but(own, asked, "there is only one class" if size else "no rows are left")
            if gaps and key in slices.left_out:
                is_lost = gaps.is_unscored[first.name] if key in with_both else gaps.is_dropped
                if (lost := int(is_lost[slices.left_out[key]].sum())) > size:
                    found, lacking = [Verdict(False, f"{lost:,} of {lost + size:,} rows were dropped", _DROPPED)], []
                elif size:
                    here = slices.rows_of(place), slices.left_out[key]
                    found = _unscored(list(grid.values()), here, count) + found
            unjudged += [repr(label_of(key))] * bool(lacking)
            verdicts += [
                Verdict(passed, f"in slice {label_of(key)!r}, {reason}", details | {"group": key})
                for passed, reason, details in (found + lacking if self.strict else found)
            ]
        if not verdicts:
            raise InputError("no slice has enough of both classes to be checked. Slice more coarsely.")
        return verdicts, unjudged

    def _all_but(self, judged: Container[int], asked: Sequence[Asked], why: str) -> list[Verdict]:
        """As unchecked: every test, and the requirements whose places are not among `judged`."""
        whats = [f"{each} cannot be checked" for each in self.requirements]
        whats += ["nothing can be shown against the baseline"] * (len(asked) - len(whats))
        return [
            Verdict(False, f"{what}: {why}", {"metric": asked[place].name, "strict": True})
            for place, what in enumerate(whats)
            if place not in judged
        ]

    def _of_one_class(self, sliced: Sliced[Judged], asked: Sequence[Asked]) -> dict[Hashable, dict[int, Verdict]]:
        """By slice, and by the requirement's place. With one class there are no areas, but there may be a recall."""
        defined = set(sliced.defined)
        found: dict[Hashable, dict[int, Verdict]] = {key: {} for key in sliced.slices.names if key not in defined}
        for place, (each, (_, params)) in enumerate(zip(self.requirements if found else (), asked, strict=False)):
            metric = sliced.overall.metric(each.name, params)
            if not isinstance(sliced, Groups):
                for key in (key for key in found if not math.isnan(sliced[key].value(each.name, **params))):
                    found[key][place] = each.judge(sliced[key], params, self.confidence, self.seed)
            elif metric.measure is not None and metric.threshold is not None:
                values = metric.measure(sliced.counts_at(metric.threshold)[1])
                why = "a slice with one class has no intervals" if each.end else ""
                for key, value in zip(sliced.slices.names, values, strict=True):
                    if key in found and not math.isnan(value):
                        shown = math.nan if each.end else value
                        found[key][place] = each.verdict(sliced.name, metric, shown, self.confidence, why)
        return found


def _unscored(
    models: Sequence[Judged], part: tuple[IntArray, IntArray] | None = None, slices: int = 0
) -> list[Verdict]:
    """A failure if the model leaves too many rows unscored: of all, or of the kept and the dropped rows of one `part`.

    One of many `slices` may have more than its share by chance, which is allowed for.
    """
    rows, said, which = models[0].checked_rows(), "", "that have a label"
    if rows is not None and (gaps := rows.source.gaps) is not None:
        kept, gone = part or (slice(None), slice(None))
        new, *baseline = (gaps.is_unscored[each.name][gone] for each in models)
        is_lacking, which = (new & ~baseline[0], f"that {models[1].name!r} scores") if baseline else (new, which)
        scored = (lacking := int(np.count_nonzero(is_lacking))) + len(rows.is_positive[kept])
        chance = math.sqrt(2 * MOST_UNSCORED * scored * math.log(1000 * slices)) if slices else 0
        mass = 0.0 if gaps.masses is None or part else float(gaps.masses[is_lacking].sum())
        if lacking > MOST_UNSCORED * scored + chance:
            said = f"{lacking:,} of the {scored:,} rows"
        elif mass > MOST_UNSCORED * (1 + mass):
            said = f"{percent(mass / (1 + mass))}, by weight or count, of the rows"
    elif models[0].unscored > MOST_UNSCORED:
        said = f"{percent(models[0].unscored)} of the rows"
    return [Verdict(False, f"{models[0].name!r} has no score in {said} {which}", _DROPPED)] if said else []
