"""The areas of slices, classes or models, each with its interval."""

import math
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from rocpr._base.display import percent
from rocpr._base.errors import InputError, unknown
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import MOST_SHOWN, Groups
from rocpr._results.multiclass import Multiclass
from rocpr._results.summary import HEADLINES
from rocpr.plot._canvas import GREY, Canvas, Look, Panels, next_style, reference, shortened, text
from rocpr.plot._entries import entries, is_cut_short
from rocpr.plot._results import Drawable, parts

_MOST_ROWS = 200


def slices(
    result: Drawable, ax: Panels = None, *, area: str | None = None, level: float = 0.95, **look: Unpack[Look]
) -> Any:
    """A row for each slice, fold, class or model, with its area, its interval and its own no-skill value.

    Gives two axes, or one if `area` is "roc_auc" or "average_precision". A list of slices or classes, one for
    each model, shares the rows. Of more than 40 slices, the weakest are shown.
    """
    figures = [each for each in HEADLINES if area in (None, each.name)]
    if not figures:
        raise unknown("area", area, [each.name for each in HEADLINES])
    models = _models(result)
    series = {name: entries(each, level) for name, each in models.items()}
    names = list(dict.fromkeys(entry.name for own in series.values() for entry in own))
    if not 0 < len(names) <= _MOST_ROWS:
        raise InputError(f"a figure holds 1 to {_MOST_ROWS} rows with intervals, not {len(names):,}. Use the table.")
    labels = [text(shortened(name), 28) for name in names]
    pitch = max(0.12 * len(series) + 0.14, 0.17 * max(label.count("\n") + 1 for label in labels) + 0.06)
    margin = 0.08 * max(len(line) for label in labels for line in label.split("\n"))
    canvas = Canvas(result, ax, look, len(figures), (3.4 + margin / len(figures), 0.8 + pitch * len(names)))
    if any(map(is_cut_short, models.values())):
        canvas.notes.append(f"Of the slices with an interval, at most the {MOST_SHOWN} weakest are shown.")
    for panel, figure in zip(canvas.axes, figures, strict=True):
        for place, (name, own) in enumerate(series.items()):
            value, low, high, chance = np.array([entry.areas[figure.name] for entry in own]).reshape(-1, 4).T
            rows = np.array([names.index(entry.name) for entry in own])
            y, style = rows + 0.7 * (place - (len(series) - 1) / 2) / len(series), next_style(panel)
            label = canvas.label(shortened(name)) if name else None
            panel.hlines(y, low, high, color=style["color"], linewidth=1.4)
            panel.plot(value, y, marker="o", markersize=4.5, linewidth=0, label=label, **style)
            tick = {"marker": "|", "markersize": 9, "linestyle": "none"}
            reference(panel, np.where(np.isnan(value), np.nan, chance), rows, "No skill", **tick)
            for row in rows[np.isnan(value)] if place == 0 else ():
                where: dict[str, Any] = {"transform": panel.get_yaxis_transform(), "ha": "center", "va": "center"}
                panel.text(0.5, row, "undefined: one class", color=GREY, fontsize="small", **where)
        panel.set_yticks(range(len(names)), labels if panel is canvas.axes[0] else [""] * len(names))
        panel.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"{figure.display} ({percent(level)} interval)")
        panel.tick_params(axis="y", length=0)
    areas = (each for own in series.values() for entry in own for each in entry.areas.values())
    if any(math.isnan(each.low) and not math.isnan(each.value) for each in areas):
        canvas.notes.append("A point without a line has too few rows of a class for an interval.")
    canvas.legend(canvas.axes[0])
    return canvas.finish()


def _models(result: Drawable) -> Mapping[str, Any]:
    """Each colour's name and rows. In a mapping, a model with classes is one row: its macro average."""
    if isinstance(result, Groups | Multiclass):
        return {result.name: result}
    members, one_row = parts(result), Evaluation | Multiclass if isinstance(result, Mapping) else Evaluation
    is_row = [isinstance(each, one_row) for each in members.values()]
    if any(is_row) and not all(is_row):
        raise InputError("single models and slices cannot share the rows of this figure. Give one kind or the other.")
    has_classes = any(isinstance(each, Multiclass) for each in members.values())
    return {"Macro average" if has_classes else "": members} if all(is_row) else members
