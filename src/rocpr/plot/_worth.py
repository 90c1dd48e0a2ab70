"""Figures of what scores are worth: reliability, the cost curve and the decision curve."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from rocpr._results.grid import Results
from rocpr._thresholds.reliability import Strategy
from rocpr.plot._canvas import WIDE, Canvas, Look, drawable, next_style, reference
from rocpr.plot._results import for_each


def reliability(
    result: Results, ax: Axes | None = None, *, bins: int = 10, strategy: Strategy = "quantile", **look: Unpack[Look]
) -> Axes:
    """The share of positives against the mean probability, in the bins of `Evaluation.reliability`."""
    notes: list[str] = []
    found = for_each(drawable(result), lambda ev: ev.reliability(bins, strategy=strategy), notes)
    canvas = Canvas(result, ax, look)
    ax = canvas.axes[0]
    for name, each in found.items():
        ax.plot(each.predicted, each.observed, marker="o", markersize=4, label=canvas.label(name), **next_style(ax))
    top = 1.04 * max(max(each.predicted.max(), each.observed.max()) for each in found.values())
    reference(ax, [0, 1], [0, 1], "Perfectly calibrated")
    ax.set(xlabel="Mean predicted probability", ylabel="Share of positives")
    return _finish(canvas, notes, (-0.02 * top, top), (-0.02 * top, top))


def cost(result: Results, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
    """The least expected cost at every balance of costs and classes; see `Evaluation.cost_curve`."""
    found = {name: ev.cost_curve() for name, ev in drawable(result).items()}
    canvas = Canvas(result, ax, look, panel=WIDE)
    ax = canvas.axes[0]
    for name, each in found.items():
        ax.plot(each.x, each.y, label=canvas.label(name), **next_style(ax))
    reference(ax, [0, 0.5, 1], [0, 0.5, 0], "No skill")
    ax.set(xlabel="Positives' share of the possible cost", ylabel="Normalised expected cost")
    return _finish(canvas, [], (0, 1), (0, 0.52))


def decision(
    result: Results, ax: Axes | None = None, *, thresholds: Sequence[float] | None = None, **look: Unpack[Look]
) -> Axes:
    """Net benefit at each threshold probability, beside flagging all rows and none; see `Evaluation.net_benefit`."""
    named, notes = drawable(result), list[str]()
    found = for_each(named, lambda ev: ev.net_benefit(thresholds), notes)
    canvas = Canvas(result, ax, look, panel=WIDE)
    ax, first = canvas.axes[0], next(iter(found.values()))
    is_shared = all(np.allclose(each.flag_all, first.flag_all, rtol=1e-9) for each in found.values())
    for name, each in found.items():
        style = next_style(ax)
        ax.plot(each.thresholds, each.model, label=canvas.label(name), **style)
        if not is_shared:
            reference(ax, each.thresholds, each.flag_all, None, color=style["color"])
    reference(ax, first.thresholds, first.flag_all if is_shared else first.flag_all * np.nan, "Flag everything")
    reference(ax, [0, 1], [0, 0], "Flag nothing", linestyle="--")
    ax.set(xlabel="Threshold probability", ylabel="Net benefit")
    top = max(named[name].prevalence for name in found)  # what a perfect model would gain
    return _finish(canvas, notes, (0, min(1, 1.02 * first.thresholds[-1]) or 1), (-0.25 * top, 1.05 * top))


def _finish(canvas: Canvas, notes: list[str], xlim: tuple[float, float], ylim: tuple[float, float]) -> Axes:
    ax = canvas.axes[0]
    ax.set(xlim=xlim, ylim=ylim)
    canvas.notes += notes
    canvas.legend(ax)
    canvas.finish()
    return ax
