"""The page's paragraphs and tables, all from the library's own summaries."""

from collections.abc import Sequence
from typing import NamedTuple

from rocpr._base.display import Block
from rocpr._base.errors import InputError, listing, plural
from rocpr._inference.options import IntervalOptions
from rocpr._render.estimates import Estimates
from rocpr._results import summary
from rocpr._results.comparison import Comparison
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import ResultGrid
from rocpr._results.groups import Groups
from rocpr._results.judged import Asked, Judged, tabulate
from rocpr._results.mean_of_folds import Folded
from rocpr._results.multiclass import Averages, Multiclass
from rocpr._results.sliced import MOST_SHOWN, Sliced
from rocpr.report._stops import FEWEST_ROWS

Grid = ResultGrid[Judged]


class Section(NamedTuple):
    """A heading, estimates that make one table, and what follows it."""

    title: str
    tables: Sequence[Estimates]
    blocks: Sequence[Block]


def _means(grid: Grid) -> list[Judged]:
    return [each for each in grid.values() if each.pooled is not each]


def notes_on_folds(grid: Grid) -> list[str]:
    said = "The summary and any tests are of means over the folds. The charts and the slider pool the folds' rows."
    return [said, *(note for each in grid.values() for note in each.notes)] if _means(grid) else []


def reading(grid: Grid) -> list[str]:
    """The plain reading: of the best of models that share their rows, or else of each."""
    if not isinstance(grid, Comparison) or (grid.first.has_classes and not _means(grid)):
        return _for_each(grid, [each.reading() for each in grid.values()])
    if curves := [each for each in grid.values() if isinstance(each, Evaluation)]:
        return [summary.reading(curves)]
    best = max(grid.values(), key=lambda each: each.value("average_precision"))
    return [f"{best.name!r} has the highest average precision. {best.reading()}"]


def differences(grid: Grid, asked: Sequence[Asked], options: IntervalOptions) -> tuple[list[Block], list[str]]:
    """The tests; and whether the best model's lead over the next is more than chance, where the rows can tell."""
    if not isinstance(grid, Comparison):
        separate = "These models were evaluated separately, so they are not tested against each other."
        return [separate] * (len(grid) > 1), []
    try:
        contrasts = [grid.contrast(each, options) for each in asked]
        blocks, headline = grid.contrast_blocks(contrasts), contrasts[1]
    except InputError as reason:  # saved tables have no rows to pair
        return [f"The differences are not tested: {reason}"], []
    if not (values := headline.values) or headline.caution or (grid.first.has_classes and not _means(grid)):
        return blocks, []
    *_, second, first = sorted(values, key=values.__getitem__)
    pair = next(each for each in headline.pairs if {each.first, each.second} == {first, second})
    verdict = (
        "more than chance explains" if pair.adjusted_pvalue < 1 - options.level else "within what chance could give"
    )
    return blocks, [f"Its lead over {second!r} in average precision is {verdict}."]


def data(grid: Grid) -> list[str]:
    """What the rows were, once for models that share them."""
    said = [f"{each.describe()} Rows dropped for a missing value: {each.dropped:,}." for each in grid.values()]
    return said[:1] if grid.is_paired else _for_each(grid, said)


def _for_each(grid: Grid, said: Sequence[str]) -> list[str]:
    return [f"{name}: {words}" if len(grid) > 1 else words for name, words in zip(grid, said, strict=True)]


def headline(grid: Grid, asked: Sequence[Asked], options: IntervalOptions) -> Section:
    kinds = ["macro average"] * any(each.has_classes for each in grid.values()) + ["mean of folds"] * bool(_means(grid))
    table = tabulate("model", grid, asked, options)
    return Section(", ".join(kinds).capitalize(), [table], table.caveats())


def classes(grid: Grid, asked: Sequence[Asked], options: IntervalOptions) -> list[Section]:
    return [
        Section(
            f"{name} by class",
            [each.by_class(asked, options)],
            Averages([each], {}, options.level).headline_blocks()[1:],
        )
        for name, each in grid.pooled.items()
        if isinstance(each, Multiclass)
    ]


def slices(name: str, sliced: Sliced[Judged], asked: Sequence[Asked], options: IntervalOptions) -> Section:
    """Without the slices whose figures would tell someone's class: those of a few rows, or of only positives."""
    table = sliced.tabulated(asked, options)
    is_shown = (table.column("rows") >= FEWEST_ROWS) & (table.column("negatives") != 0)
    table, title = table.take(is_shown.nonzero()[0]), f"{name} by {listing(sliced.by)}" if sliced.by else name
    reason = f"fewer than {FEWEST_ROWS} rows, or only positives, as that would tell who is positive"
    said = f"Left out: {plural(hidden, 'slice')} with {reason}." if (hidden := len(is_shown) - len(table.names)) else ""
    if not isinstance(sliced, Groups):
        title += ", macro average" * any(each.has_classes for each in sliced.values())
        is_mean = sliced.unfolded is not None
        return Section(title + ", mean of folds" * is_mean, [table], [said, *(sliced.left_out() if is_mean else ())])
    _, *remarks = sliced.table_blocks(table, {})  # the estimates take the place of its table
    whole = tabulate(
        "model", {"Rows pooled" if isinstance(sliced, Folded) else "All rows": sliced.overall}, asked, options
    )
    return Section(title, [whole, table.shortened(MOST_SHOWN)], [*remarks, said])
