"""`rocpr plot`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from rocpr._base.errors import InputError, listing
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Flag, exact_number
from rocpr.cli.output import printer
from rocpr.cli.threshold import NO_GOAL, GoalFlags

Kind = Literal[
    "curves",
    "roc",
    "pr",
    "det",
    "gain",
    "lift",
    "thresholds",
    "histogram",
    "confusion",
    "reliability",
    "cost",
    "decision",
    "slices",
]
_FLAGS = {"point": "a threshold or goal", "measures": "--measure"}


def plot(
    files: Files,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    kind: Kind = "curves",
    title: str | None = None,
    size: str | None = None,
    dpi: float | None = None,
    no_notes: Flag = False,
    threshold: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    band: Literal["pointwise", "simultaneous"] | None = None,
    log_fpr: Flag = False,
    iso_f1: Flag = False,
    measure: list[str] | None = None,
    bins: int | None = None,
    scale: Literal["linear", "log", "logit"] | None = None,
    strategy: Literal["quantile", "uniform"] | None = None,
    area: str | None = None,
    level: float | None = None,
    seed: int | None = None,
    aim: GoalFlags = NO_GOAL,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """A figure as a PNG, SVG or PDF file. A goal, or --threshold, marks a point on it.

    Args:
        output: The .png, .svg or .pdf file to write.
        kind: The figure. curves is ROC and precision-recall side by side.
        title: A heading above the figure.
        size: Width and height in inches, such as 7x4. By default the figure grows to hold its legend.
        dpi: Dots to the inch of a PNG file. The default is 300.
        no_notes: Leave out the notes under the figure.
        threshold: Mark this threshold.
        band: For ROC and precision-recall: a confidence band, for each rate alone or for the whole curve at once.
        log_fpr: For ROC: put the false positive rate on a logarithmic axis.
        iso_f1: For precision-recall: add lines of equal F1.
        measure: For thresholds: a measure to draw. Repeat it for several.
        bins: For histogram and reliability: how many bins.
        scale: For histogram and thresholds: the axis of the scores.
        strategy: For reliability: bins of equal size, or of equal width.
        area: For slices: only this metric of the whole curve, such as roc_auc or brier.
        level: How often an interval or band holds the true value. The default is 0.95.
        seed: Fixes the random draws of a band.
    """
    import matplotlib

    matplotlib.use("agg")  # or a desktop's toolkit would be loaded, for a window that is never shown
    from matplotlib import pyplot

    from rocpr import plot as figures
    from rocpr._base.outputs import check_output
    from rocpr.plot._canvas import SUFFIXES

    check_output(output, suffixes=SUFFIXES)
    if dpi is not None and output.suffix.lower() != ".png":
        raise InputError("--dpi is for a .png file. SVG and PDF are sharp at any size, so leave it out.")
    if seed is not None and band is None:
        raise InputError("--seed fixes the random draws of a band. Add --band, or leave it out.")
    draw = getattr(figures, kind)
    taken = _options_of(kind, draw)
    if data.cluster and "level" not in taken and aim.confidence is None and not breakdown.fold:
        raise InputError(f"--cluster changes intervals, and --kind {kind} has none. Leave it out.")
    if threshold is not None and aim != NO_GOAL:
        raise InputError("give either --threshold or a goal to choose one by.")
    with printer(data.memory) as out:
        request = data.request(files, breakdown)
        goal = None if aim == NO_GOAL else aim.chooser(request)
        asked = {
            "point": goal if threshold is None else exact_number(threshold, "--threshold"),
            "band": True if band == "pointwise" else band,
            "log_fpr": log_fpr or None,
            "iso_f1": iso_f1 or None,
            "measures": measure,
        } | {"bins": bins, "scale": scale, "strategy": strategy, "area": area, "level": level, "seed": seed}
        options: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
        _refuse_unused(kind, taken, list(options))
        options |= {"title": title, "size": None if size is None else _inches(size), "notes": not no_notes}
        axes = draw(list(out.read(request).members.values()), **options)
        out.note(goal.notes if goal else ())
        try:
            figures.save(axes, output, dpi=300 if dpi is None else dpi, inputs=request.source.paths)
        finally:
            pyplot.close()
    print(output)


def _options_of(kind: str, draw: Callable[..., Any]) -> set[str]:
    from inspect import signature

    return {*signature(draw).parameters, *(("level", "seed") if kind in ("roc", "pr", "curves") else ())}


def _refuse_unused(kind: str, taken: set[str], names: Sequence[str]) -> None:
    if unused := [_FLAGS.get(name, f"--{name.replace('_', '-')}") for name in names if name not in taken]:
        raise InputError(f"--kind {kind} has no use for {listing(unused)}. Leave that out, or choose another kind.")


def _inches(size: str) -> tuple[float, float]:
    try:
        width, height = map(float, size.lower().split("x"))
    except ValueError:
        raise InputError(f"--size is a width and a height in inches, as in 7x4, not {size!r}.") from None
    return width, height
