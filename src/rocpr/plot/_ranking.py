"""Figures of how well scores rank: ROC, precision-recall, DET, gain and lift."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from rocpr._base.display import number, percent
from rocpr._base.errors import InputError
from rocpr._inputs.masses import check_share
from rocpr._metrics.registry import AVERAGE_PRECISION, ROC_AUC, Metric
from rocpr._results.evaluation import Evaluation
from rocpr._results.folds import Folds
from rocpr._results.grid import ResultGrid, Results
from rocpr._results.judged import Judged
from rocpr._table.curves import Scale, axes_of
from rocpr.measures import MEASURES
from rocpr.plot import _traces as traces
from rocpr.plot._canvas import GREY, Canvas, Look, Panels, drawable, next_style, reference, shortened
from rocpr.plot._results import Mark, Marked, for_each, marks

BandKind = bool | Literal["simultaneous"]

UNIT = (-0.015, 1.015)
"""A little more than 0 to 1, so that a curve along an edge is not hidden by it."""

_AREAS = {"roc": ROC_AUC, "pr": AVERAGE_PRECISION}
_FEW_THRESHOLDS = 12
_DET_TICKS = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)


class Sureness(TypedDict, total=False):
    level: float
    seed: int


class AreaLook(Look, Sureness, total=False):
    """What the figures with an area take: also the `level` of intervals and bands, and the bands' `seed`."""


def roc(
    result: Results,
    ax: Axes | None = None,
    *,
    band: BandKind = False,
    point: Mark | None = None,
    log_fpr: bool = False,
    **look: Unpack[AreaLook],
) -> Axes:
    """ROC curves beside the no-skill line, with each one's area and its interval in the legend.

    Args:
        result: A model, a comparison, slices, folds or classes, or a list or mapping of them.
        ax: The axes to draw on. By default, those of a new figure.
        band: Add a confidence band: True for each rate alone, or "simultaneous" for the whole curve at once.
        point: Mark a threshold, the best of a measure such as "youden", a chosen point, or the point that a
            function such as `lambda ev: ev.top(500)` gives for each curve.
        log_fpr: Put the false positive rate on a logarithmic axis.
        look: `title`, `size` in inches, `notes`, the intervals' `level`, and the bands' `seed`.
    """
    return _draw(result, ax, ["roc"], point, look, band=band, log_fpr=log_fpr)  # type: ignore[no-any-return]


def pr(
    result: Results,
    ax: Axes | None = None,
    *,
    band: BandKind = False,
    point: Mark | None = None,
    iso_f1: bool = False,
    **look: Unpack[AreaLook],
) -> Axes:
    """Precision-recall curves as steps, whose area is average precision. No skill lies at the prevalence.

    `iso_f1` adds lines of equal F1. The other options are those of `roc`.
    """
    return _draw(result, ax, ["pr"], point, look, band=band, iso_f1=iso_f1)  # type: ignore[no-any-return]


def curves(
    result: Results,
    ax: Sequence[Axes] | None = None,
    *,
    band: BandKind = False,
    point: Mark | None = None,
    log_fpr: bool = False,
    iso_f1: bool = False,
    **look: Unpack[AreaLook],
) -> list[Axes]:
    """`roc` and `pr` side by side, on two axes."""
    return list(_draw(result, ax, ["roc", "pr"], point, look, band=band, log_fpr=log_fpr, iso_f1=iso_f1))


def det(result: Results, ax: Axes | None = None, *, point: Mark | None = None, **look: Unpack[Look]) -> Axes:
    """Both error rates on probit axes, where normal scores give a straight line (Martin et al. 1997)."""
    return _draw(result, ax, ["det"], point, look)  # type: ignore[no-any-return]


def gain(result: Results, ax: Axes | None = None, *, point: Mark | None = None, **look: Unpack[Look]) -> Axes:
    """The share of positives found against the share of rows flagged."""
    return _draw(result, ax, ["gain"], point, look)  # type: ignore[no-any-return]


def lift(result: Results, ax: Axes | None = None, *, point: Mark | None = None, **look: Unpack[Look]) -> Axes:
    """How many times better than flagging at random, against the share of rows flagged."""
    return _draw(result, ax, ["lift"], point, look)  # type: ignore[no-any-return]


def _draw(result: Results, ax: Panels, kinds: Sequence[str], point: Mark | None, look: Any, **options: Any) -> Any:
    options |= {name: look.pop(name) for name in Sureness.__annotations__ if name in look and kinds[0] in _AREAS}
    grid = ResultGrid.of(result)
    folds = {name: each for name, each in grid.parts.items() if isinstance(each, Folds)}
    is_folded = kinds[0] in _AREAS and len(folds) == len(grid)
    named = drawable(grid.pooled if is_folded else grid)
    if options.get("band", False) not in (True, False, "simultaneous"):
        raise InputError(f"band must be True, False or 'simultaneous', not {options['band']!r}.")
    if is_folded and (options["band"] or point is not None or "level" in options):
        raise InputError("folds are drawn as a mean and its spread. For a band, point or level, draw the rows pooled.")
    check_share(options.get("level", 0.95), "level", 0.95)
    notes: list[str] = []
    points = marks(named, point, notes)
    canvas = Canvas(result, ax, look, len(kinds))
    canvas.notes += notes
    for each, kind in zip(canvas.axes, kinds, strict=True):
        panel = _Panel(canvas, each, kind, **{f.name: options[f.name] for f in fields(_Panel) if f.name in options})
        if is_folded:
            panel.draw_folds(folds)
        else:
            panel.draw(
                named, points, grid.first if len(grid) == 1 and not grid.parts and grid.first.has_classes else None
            )
        panel.frame(named)
    return canvas.finish()


def _in_common(points: Sequence[Marked]) -> str:
    """What a legend can say once for all its marks: their threshold and rule, or just the rule."""
    wholes, rules = set(map(str, points)), {each.rule for each in points}
    return wholes.pop() if len(wholes) == 1 else rules.pop() if len(rules) == 1 else ""


@dataclass
class _Panel:
    canvas: Canvas
    ax: Axes
    kind: str
    band: BandKind = False
    log_fpr: bool = False
    iso_f1: bool = False
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        self.is_log = self.log_fpr and self.kind == "roc"
        self.least = 0.1
        """The least rate above zero, where an axis that cannot show zero starts."""

    def draw(self, named: dict[str, Evaluation], points: dict[str, Marked], classes: Judged | None) -> None:
        area, colours = _AREAS.get(self.kind), {}
        in_common = _in_common(list(points.values())) if len(named) > 1 else ""
        for name, ev in named.items():
            style = next_style(self.ax)
            colours[name] = style["color"]
            self._trace(ev, label=self.canvas.label(name, area and self._area(ev, area)), **style)
            if mark := points.get(name):
                own = self.canvas.label(mark._replace(rule="") if in_common else mark)
                self._mark(name, mark, style["color"], None if in_common == str(mark) else own)
        if in_common:
            shared = self.canvas.label(in_common[0].upper() + in_common[1:])
            reference(self.ax, [], [], shared, marker="o", linestyle="none", markeredgecolor="black")
        if area and classes is not None:
            average = self.canvas.label("Macro average", self._area(classes, area))
            reference(self.ax, [], [], average, linestyle="none")
        if self.band:
            self._bands(named, colours)
        self.canvas.legend(self.ax, area and f"{area.display} ({percent(self.level)} interval)")

    def _area(self, model: Judged, area: Metric) -> str:
        found = model.estimate(area.name, level=self.level)
        return f"{number(found.value)} ({found.span()})"

    def draw_folds(self, models: dict[str, Folds]) -> None:
        for name, folds in models.items():
            style, spread = next_style(self.ax), folds.spread(_AREAS[self.kind].name)
            mean = folds.mean_curve(self.kind, points=1001)  # type: ignore[arg-type]
            for ev in folds.values():
                self._trace(ev, **style, linewidth=0.6, alpha=0.35)
            label = self.canvas.label(shortened(name), f"{number(spread.mean)} ± {number(spread.sd)}")
            self.ax.plot(mean.x, mean.y, **style, linewidth=1.8, label=label)
            low, high = np.clip([mean.y - mean.y_sd, mean.y + mean.y_sd], 0, 1)
            self.ax.fill_between(mean.x, low, high, color=style["color"], alpha=0.15, linewidth=0)
        reference(self.ax, [], [], "Each fold", linestyle="-", linewidth=0.6)
        self.canvas.legend(self.ax, f"{_AREAS[self.kind].display}, mean ± SD of folds")

    def _trace(self, ev: Evaluation, **style: Any) -> None:
        x_name, y_name = axes_of(self.kind)
        scale: Scale = "probit" if self.kind == "det" else "linear"
        counts = traces.fine(ev, [(x_name, "log" if self.is_log else scale), (y_name, scale)]).counts
        x, y = traces.coordinates(self.kind, counts)
        rates = np.append(x, y) if self.kind == "det" else x
        self.least = rates[rates > 0].min(initial=self.least)
        if len(x) <= _FEW_THRESHOLDS and "alpha" not in style:  # only these points can be reached by a threshold
            self.ax.plot(x[1:], y[1:], "o", color=style["color"], markersize=3.5)
        if self.is_log or self.kind in ("det", "lift"):
            x, y = traces.coordinates(self.kind, traces.through_ties(counts))
        self.ax.plot(x, y, drawstyle="steps-pre" if self.kind == "pr" else "default", **style)

    def _mark(self, name: str, mark: Marked, colour: str, label: str | None) -> None:
        x, y = (mark.point[axis] for axis in axes_of(self.kind))
        self.ax.plot(x, y, "o", color=colour, markersize=7, markeredgecolor="black", zorder=3, label=label)
        if np.isnan(y) or (self.is_log and x == 0) or (self.kind == "det" and not (0 < x < 1 and 0 < y < 1)):
            where = f"{MEASURES[axes_of(self.kind)[1]].display} is {mark.point.describe(axes_of(self.kind)[1])}"
            self.canvas.notes.append(f"{mark} lies off the axes for {name!r}. {where} there.")

    def _bands(self, named: dict[str, Evaluation], colours: dict[str, str]) -> None:
        is_whole, kind = self.band == "simultaneous", "roc" if self.kind == "roc" else "pr"
        how: dict[str, Any] = {"kind": kind, "simultaneous": is_whole, "level": self.level, "seed": self.seed}
        x = np.geomspace(self.least, 0.99, 99) if self.is_log else None
        for name, band in for_each(named, lambda ev: ev.band(x=x, **how), self.canvas.notes).items():
            self.ax.fill_between(band.x, band.low, band.high, color=colours[name], alpha=0.16, linewidth=0)
        label = f"{percent(self.level)} {'simultaneous' if is_whole else 'pointwise'} band"
        reference(self.ax, [], [], label, linestyle="-", linewidth=7, alpha=0.25, solid_capstyle="butt")

    def frame(self, named: dict[str, Evaluation]) -> None:
        """The no-skill line, and the axes' names, scales and limits."""
        ax, (x_name, y_name) = self.ax, axes_of(self.kind)
        top = 1.04 * ax.dataLim.y1 if self.kind == "lift" else UNIT[1]
        ax.set(xlabel=MEASURES[x_name].display, ylabel=MEASURES[y_name].display)
        rates = np.geomspace(self.least / 2, 1, 200) if self.is_log else np.linspace(0, 1, 201)
        if self.kind == "pr":
            self._no_skill_precision(named)
        else:
            reference(ax, rates, {"det": 1 - rates, "lift": np.ones_like(rates)}.get(self.kind, rates), "No skill")
        if self.kind == "det":
            return self._probit_axes()
        if self.kind == "roc":
            ax.set(xlabel="False positive rate (1 - specificity)", ylabel="Recall (sensitivity)")
        if self.is_log:
            ax.set_xscale("log")
        ax.set(xlim=(self.least / 2, 1.1) if self.is_log else UNIT, ylim=(UNIT[0] * top, top))
        return None

    def _no_skill_precision(self, named: dict[str, Evaluation]) -> None:
        prevalences = [ev.prevalence for ev in named.values()]
        if np.allclose(prevalences, prevalences[0], rtol=1e-9, atol=0):
            reference(self.ax, [0, 1], prevalences[:1] * 2, f"No skill: {number(prevalences[0])}")
        else:
            drawn = [line for line in self.ax.lines if line.get_drawstyle() == "steps-pre"][-len(named) :]
            for line, prevalence in zip(drawn, prevalences, strict=True):
                reference(self.ax, [0, 1], [prevalence] * 2, None, color=line.get_color(), linewidth=0.8)
            reference(self.ax, [], [], "No skill, at each one's prevalence")
        for f1 in (0.2, 0.4, 0.6, 0.8) if self.iso_f1 else ():
            recall = np.linspace(end := f1 / (2 - f1), 1, 100)
            precision = f1 * recall / (2 * recall - f1)
            reference(self.ax, recall, precision, "Equal F1", color="#bbbbbb", linestyle="-", linewidth=0.7)
            beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": "x-small"}
            self.ax.annotate(f"{f1}", (1, end), (5, 0), color=GREY, **beside)

    def _probit_axes(self) -> None:
        from scipy.special import ndtr, ndtri

        functions = (lambda rate: ndtri(np.clip(rate, 1e-15, 1 - 1e-15)), ndtr)
        self.ax.set_xscale("function", functions=functions)
        self.ax.set_yscale("function", functions=functions)
        limits = (min(max(self.least / 2, 1e-7), 0.008), 0.96)
        for axis in (self.ax.xaxis, self.ax.yaxis):
            is_crowded = limits[0] < 1e-4
            axis.set_ticks([tick for tick in _DET_TICKS if not (is_crowded and tick in (1e-3, 0.05, 0.5, 0.95))])
            axis.set_major_formatter(FuncFormatter(lambda rate, _: percent(rate)))
        self.ax.set(xlim=limits, ylim=limits)
