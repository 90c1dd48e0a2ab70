"""Putting the page together, and writing it."""

import math
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from numbers import Real
from os import PathLike
from pathlib import Path

from rocpr._base import display
from rocpr._base.errors import Caution, InputError, cautions
from rocpr._base.outputs import atomic, check_output
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import of_whole_curve
from rocpr._results.comparison import Comparison
from rocpr._results.grid import ResultGrid, Results
from rocpr._results.judged import Asked, Judged, Names, areas
from rocpr._results.sliced import Sliced
from rocpr.plot._results import COLOURS, Mark, evaluations
from rocpr.report import _sections as sections
from rocpr.report._explorer import explorer
from rocpr.report._stops import FEWEST_ROWS

SUFFIXES = (".html", ".htm")
MOST_CURVES = 200


def write(
    result: Results,
    path: str | PathLike[str],
    *,
    slices: Results | None = None,
    metrics: Names = (),
    thresholds: Mark | Sequence[Mark] = (),
    costs: tuple[float, float] = (1, 1),
    title: str | None = None,
    level: float = 0.95,
    notes: Sequence[str] = (),
    command: str | None = None,
    inputs: Collection[Path] = (),
) -> Path:
    """Write one HTML page that works offline, and give its path.

    Args:
        result: A model, a comparison, slices, folds or classes, or a list or mapping of them.
        path: Where to write, ending in .html. The page is written whole or not at all.
        slices: Slices or folds to add: those of one model, or a list or mapping with those of each.
        metrics: Metrics of the whole curve to show, and to test, beside both areas.
        thresholds: More buttons, of which the slider starts on the first. Each is a threshold, a measure to make
            best, a chosen point, or a function such as `lambda ev: ev.top(500)` that chooses one for each curve.
        costs: What a false alarm and a missed positive cost when the page opens.
        title: The page's heading.
        level: How often an interval holds the population's value.
        notes: Your own remarks, shown with the result's.
        command: What makes the page again, shown under Methods.
        inputs: Files that must not be replaced.
    """
    check_output(path, inputs=inputs, suffixes=SUFFIXES)
    if len(costs) != 2 or not all(isinstance(each, Real) and 0 <= each < math.inf for each in costs):
        raise InputError(f"costs are two numbers, zero or more: of a false alarm and of a miss. They are {costs!r}.")
    grid, options = ResultGrid.of(result), IntervalOptions(level)
    if grid.is_paired and len(grid) > 1:
        grid = Comparison({name: each if name in grid.slices else grid[name] for name, each in grid.members.items()})
    extra = [Asked(name, {}) for name in map(of_whole_curve, [metrics] if isinstance(metrics, str) else metrics)]
    asked = areas() + [each for each in extra if each not in areas()]
    sliced = [*ResultGrid.of(result).parts.items(), *_slices(slices)]
    models = ResultGrid.of(grid.pooled)
    said = [*([notes] if isinstance(notes, str) else notes), *models.notes_within(), *sections.notes_on_folds(grid)]
    if len(named := evaluations(models)) > MOST_CURVES:
        said.append(f"The charts hold the first {MOST_CURVES} of {len(named):,} curves. The tables have all.")
        named = dict(list(named.items())[:MOST_CURVES])
    curves = explorer(named, thresholds if isinstance(thresholds, list | tuple) else [thresholds], said)  # type: ignore[list-item]
    best = max(range(len(named)), key=[ev.average_precision() for ev in named.values()].__getitem__)
    differences, lead = sections.differences(grid, asked, options)
    page = _render(
        title=title or "Classifier report",
        reading=[*dict.fromkeys(cautions(said)), *sections.reading(grid), *lead],
        data=sections.data(grid),
        headline=sections.headline(grid, asked, options),
        differences=differences,
        classes=sections.classes(grid, asked, options),
        slices=[sections.slices(name, each, asked, options) for name, each in sliced],
        notes=[note for note in dict.fromkeys(said) if not isinstance(note, Caution)],
        explorer={"curves": curves, "first": best, "colours": len(COLOURS), "costs": list(map(float, costs))},
        level=level,
        command=command,
    )
    with atomic(path, inputs=inputs) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _slices(slices: Results | None) -> list[tuple[str, Sliced[Judged]]]:
    if slices is None or (not slices and not isinstance(slices, Sliced)):
        return []
    grid = ResultGrid.of(slices)
    if not grid.parts and isinstance(slices, Mapping) and not isinstance(slices, Judged):
        return [("Slices", Sliced("Slices", dict(grid.items())))]
    if len(grid.parts) < len(grid):
        raise InputError("slices= takes what rocpr.evaluate_groups returns, or a list or mapping of those.")
    return list(grid.parts.items())


def _render(**content: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    templates = Environment(
        loader=PackageLoader("rocpr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        each.__name__: each for each in (display.number, display.percent, display.printable, label_of)
    }
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    fixed = {"plotly": get_plotlyjs(), "version": version("rocpr"), "fewest_rows": FEWEST_ROWS}
    return templates.get_template("page.html").render(content | fixed)
