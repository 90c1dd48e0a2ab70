"""All that `rocpr evaluate` prints: the summary of any result, and the parts that are added on request."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack, cast

from rocpr._base.display import Block, TextTable, count, number, percent, pvalue, span
from rocpr._base.errors import InputError, listing, option
from rocpr._inference.engine import FOR_MEANS
from rocpr._inference.options import EstimateKeywords, IntervalOptions, not_resampled, split
from rocpr._metrics.registry import HEADLINES, MetricParams
from rocpr._render.printout import Printout, Record
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import ResultGrid, Results
from rocpr._results.judged import AREAS, Asked, Judged, Keys, Names, Result, named


class _Section(NamedTuple):
    blocks: Callable[[], list[Block]]
    records: Callable[[], list[Record]]
    """More keys for each model."""
    is_resampled: bool = False


def summarize(
    result: Results,
    metrics: Names = (),
    *,
    skill_test: bool = False,
    histogram: bool = False,
    **options: Unpack[EstimateKeywords],
) -> Printout:
    """What `rocpr evaluate` prints, of one model or of models on the same rows, with any slices, folds and classes.

    `metrics` are added to the usual figures, with intervals; `skill_test` and `histogram` add those. Takes the
    options of `Evaluation.interval`, and shows what a `threshold` does.
    """
    grid, (how, params) = ResultGrid.of(result.with_slices() if isinstance(result, Result) else result), split(options)
    if not grid.is_paired:
        raise InputError("a summary is of models on the same rows. Use rocpr.compare, or summarize each alone.")
    has_classes = grid.first.has_classes
    asked = grid.ask(named(metrics, params, AREAS if how.method else ()), params, ["threshold"] * (not has_classes))
    sections = [_intervals(grid, asked, how)] if asked else []
    binary = {
        name: part
        for name, part, is_on in (("histogram", _histograms, histogram), ("skill_test", _skill_tests, skill_test))
        if is_on
    }
    if binary and has_classes:
        raise InputError(
            f"{listing([option(name, True) for name in binary])} is for one class at a time. "
            f"Use {option('score')}, {option('positive')} and {option('one_vs_rest', True)}."
        )
    sections += [part(cast("list[Evaluation]", list(grid.pooled.values())), how) for part in reversed(binary.values())]
    sections += [_slices(grid, params, how.level)] if grid.parts else []
    summary = grid.summary(params, how.level)

    def record() -> Record:
        more: list[Record] = [{} for _ in grid]
        for section in sections:
            more = [own | added for own, added in zip(more, section.records(), strict=True)]
        return summary.record(more)

    notes = [note for each in grid.values() for note in each.notes]
    return Printout(
        lambda: [*summary.blocks(), *(block for section in sections for block in section.blocks())],
        record,
        notes + not_resampled(options, any(section.is_resampled for section in sections)),
    )


def _intervals(grid: ResultGrid[Judged], asked: Sequence[Asked], how: IntervalOptions) -> _Section:
    """The metrics asked for: of each model on all rows, then in each of its slices, then the mean of any folds."""
    for_means = how if how.method in FOR_MEANS else replace(how, method=None)
    lines, notes, is_resampled = [], [], False
    records: list[Record] = []
    for name, pooled in grid.pooled.items():
        parts: list[tuple[Keys, Judged]] = [({}, pooled)]
        parts += [({"group": key}, part) for key, part in grid.parts.get(name, {}).items()]
        parts += [] if grid[name] is pooled else [({}, grid[name])]
        records.append({"metrics": (own := list[Record]())})
        for each in asked:
            for keys, part in parts:
                metric, cell = part.metric(*each), part.cell(each, how if part.pooled is part else for_means)
                own.append({**keys, "metric": metric.name, "title": metric.title, **cell.to_dict()})
                lines.append(
                    [
                        ", ".join(map(str, [name, *keys.values()])),
                        metric.title,
                        number(cell.value),
                        cell.span(),
                        cell.method,
                    ]
                )
                notes += [f"For {lines[-1][0]!r}, {metric.title}: {cell.note}."] * bool(cell.note)
                is_resampled |= bool(cell.resamples)
    notes += ["The other tables keep the default method."] * bool(how.method)
    table = TextTable(["", "", "Value", f"{percent(how.level)} interval", "Method"], lines, left=2)
    return _Section(lambda: [table, " ".join(notes)], lambda: records, is_resampled)


def _skill_tests(models: Sequence[Evaluation], how: IntervalOptions) -> _Section:
    tests = [
        {name: ev.skill_test(name, level=how.level, resamples=how.resamples, seed=how.seed) for name in AREAS}
        for ev in models
    ]
    lines = [
        [ev.name, area.display, number(test.value), span(test.low, test.high), pvalue(test.pvalue)]
        for ev, own in zip(models, tests, strict=True)
        for area, test in zip(HEADLINES, own.values(), strict=True)
    ]
    header = ["Against no skill", "", "Value", f"{percent(how.level)} of random scores", "p"]
    return _Section(lambda: [TextTable(header, lines, left=2)], lambda: [{"skill_test": own} for own in tests], True)


def _histograms(models: Sequence[Evaluation], how: IntervalOptions) -> _Section:
    found = {ev.name: ev.histogram(10) for ev in models}

    def table(name: str) -> TextTable:
        each = found[name]
        bins = zip(each.edges, each.edges[1:], each.positives, each.negatives, strict=False)
        lines = [[span(low, high), *map(count, sizes)] for low, high, *sizes in bins]
        return TextTable([name, "Positives", "Negatives"], lines)

    return _Section(lambda: list(map(table, found)), lambda: [{"histogram": vars(each)} for each in found.values()])


def _slices(grid: ResultGrid[Judged], params: MetricParams, level: float) -> _Section:
    return _Section(
        lambda: [block for each in grid.parts.values() for block in each.slice_blocks(params, level)],
        lambda: [each.record(params, level) for each in grid.parts.values()],
    )
