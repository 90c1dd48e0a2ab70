"""Figures for choosing a threshold, a panel for each model: measures, score histograms and the confusion matrix."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from rocpr._base.display import count, percent
from rocpr._base.errors import InputError, option
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import Results
from rocpr.measures import lookup
from rocpr.plot import _traces as traces
from rocpr.plot._canvas import WIDE, Canvas, Look, Panels, drawable, next_style, reference, text
from rocpr.plot._results import COLOURS, Mark, Marked, marks
from rocpr.plot._scores import ScoreAxis, ScoreScale, score_axis


def thresholds(
    result: Results,
    ax: Panels = None,
    *,
    measures: Sequence[str] = ("precision", "recall", "f1"),
    point: Mark | None = None,
    scale: ScoreScale | None = None,
    **look: Unpack[Look],
) -> Any:
    """Measures against the threshold. Gives the axes, or a list with one for each model, slice or class.

    `point` is as for `roc`, and `scale` as for `histogram`.
    """
    chosen = [lookup(name) for name in ([measures] if isinstance(measures, str) else measures)]
    if not chosen:
        raise InputError("name at least one measure to draw, such as 'precision'.")
    named, notes = drawable(result), list[str]()
    points, axes = marks(named, point, notes), [score_axis(ev, scale=scale) for ev in named.values()]
    canvas = _panels(result, ax, look, named, notes, WIDE)
    for panel, axis, (name, ev) in zip(canvas.axes, axes, named.items(), strict=True):
        traced = traces.fine(ev, [each.name for each in chosen])
        # A score's counts hold until the next score is reached, and the last one's to the end of the axis.
        end = math.inf if ev.count_table.weighting.lower_is_positive else -math.inf
        x = axis.place([-end, *traced.thresholds[1:].tolist(), end])
        for each in chosen:
            y = each(traced.counts)
            panel.plot(x, np.append(y, y[-1]), drawstyle="steps-post", label=each.display, **next_style(panel))
        if all(each.bounds == (0, 1) for each in chosen):
            panel.set_ylim(-0.015, 1.015)
        panel.set_ylabel(chosen[0].display if len(chosen) == 1 else "Value")
        if name in points:
            _mark(canvas, panel, points[name], axis.place([points[name].point.threshold])[0])
        _along_scores(canvas, panel, axis, axis.title.replace("Score", "Threshold"))
    return canvas.finish()


def histogram(
    result: Results,
    ax: Panels = None,
    *,
    point: Mark | None = None,
    bins: int = 40,
    scale: ScoreScale | None = None,
    **look: Unpack[Look],
) -> Any:
    """Each class's scores, as shares of that class, so that a rare one shows. A panel for each model.

    Args:
        point: The threshold to mark, as for `roc`. By default 0.5, for scores that are probabilities.
        bins: How many bins. Scores with a few repeated levels, such as ratings, get a bar for each level.
        scale: "linear", "log" or "logit". By default logit for probabilities that pile up at an end, else linear.
    """
    named, notes = drawable(result), list[str]()
    points, axes = _marks_or_half(named, point, notes), [score_axis(ev, bins, scale) for ev in named.values()]
    canvas = _panels(result, ax, look, named, notes, WIDE)
    for panel, axis, (name, ev) in zip(canvas.axes, axes, named.items(), strict=True):
        middle = (axis.left + axis.right) / 2
        sides = (("Negatives", axis.negatives, axis.left), ("Positives", axis.positives, middle))
        for (side, shares, start), size, colour in zip(sides, ev.observations[::-1], COLOURS, strict=False):
            label = f"{side} ({size:,} observed)"
            if axis.levels:
                panel.bar(start, shares, middle - axis.left, align="edge", color=colour, label=label)
            else:
                edges = np.append(axis.left, axis.right[-1])
                panel.stairs(shares, edges, fill=True, facecolor=(colour, 0.35), ec=colour, linewidth=1, label=label)
        panel.set_ylabel("Share of the class")
        panel.yaxis.set_major_formatter(lambda share, _: percent(round(share, 6)))
        if name in points:
            lower = ev.count_table.weighting.lower_is_positive
            _mark(canvas, panel, points[name], axis.cut(points[name].point.threshold, lower))
        _along_scores(canvas, panel, axis, axis.title)
    return canvas.finish()


def confusion(result: Results, ax: Panels = None, *, point: Mark | None = None, **look: Unpack[Look]) -> Any:
    """The four counts at a `point`, by default 0.5 for probabilities, shaded by their share of the true class."""
    named, notes = drawable(result), list[str]()
    points = _marks_or_half(named, point, notes)
    if point is None and len(points) < len(named):
        example = option("point", "youden").replace("--point", "--maximize")
        raise InputError(f"the scores are not probabilities, so say which threshold to use, as in {example}.")
    canvas = _panels(result, ax, look, points, notes, (3.8, 3.1))
    for panel, (name, mark) in zip(canvas.axes, points.items(), strict=True):
        at = mark.point
        shares = np.array([[at.recall, at.fnr], [at.fpr, at.specificity]])
        panel.pcolormesh([-0.5, 0.5, 1.5], [-0.5, 0.5, 1.5], shares, cmap="Blues", vmin=0, vmax=1, ec="white", lw=2)
        for cell, (size, share) in enumerate(zip((at.tp, at.fn, at.fp, at.tn), shares.flat, strict=True)):
            words, colour = f"{count(size)}\n{percent(share)}", "white" if share > 0.6 else "black"
            panel.text(cell % 2, cell // 2, words, ha="center", va="center", color=colour)
        panel.set_xticks([0, 1], ["Flagged", "Not flagged"])
        panel.set_yticks([0, 1], map(_class_name, ("Positive", "Negative"), named[name].classes))
        panel.set(ylim=(1.5, -0.5), xlabel=canvas.wrapped(mark, "medium"), frame_on=False)
        panel.tick_params(length=0)
        panel.grid(visible=False)
    return canvas.finish()


def _class_name(side: str, label: Any) -> str:
    return f"{side}\n{text(f'({label})'[:60], 14)}" if isinstance(label, str) else side


def _marks_or_half(named: dict[str, Evaluation], point: Mark | None, notes: list[str]) -> dict[str, Marked]:
    if point is not None:
        return marks(named, point, notes)
    probabilities = {name: ev for name, ev in named.items() if ev.has_probabilities}
    return marks(probabilities, 0.5, notes) if probabilities else {}


def _panels(
    result: Results, ax: Panels, look: Look, named: dict[str, Any], notes: list[str], size: tuple[float, float]
) -> Canvas:
    canvas = Canvas(result, ax, look, len(named), size)
    canvas.notes += notes
    canvas.name_panels(named)
    return canvas


def _mark(canvas: Canvas, ax: Axes, mark: Marked, place: float) -> None:
    upright = {"color": "black", "linestyle": "--", "transform": ax.get_xaxis_transform()}
    reference(ax, [place, place], [0, 1], canvas.label(mark), **upright)


def _along_scores(canvas: Canvas, ax: Axes, axis: ScoreAxis, title: str) -> None:
    ax.set(xlabel=title, xscale=axis.scale)
    if ticks := axis.ticks(*ax.get_xlim()):
        ax.set_xticks(list(ticks), list(ticks.values()))
        ax.xaxis.set_minor_locator(NullLocator())
    canvas.legend(ax)
