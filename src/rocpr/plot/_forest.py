"""The areas of slices, classes or models, each with its interval."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Unpack

import numpy as np

from rocpr._base.display import percent
from rocpr._base.errors import InputError
from rocpr._inference.options import IntervalOptions
from rocpr._inputs.slices import label_of
from rocpr._metrics.registry import of_whole_curve
from rocpr._render.estimates import Estimates
from rocpr._results.grid import ResultGrid, Results
from rocpr._results.judged import AREAS, Asked, Judged, tabulate
from rocpr._results.sliced import MOST_SHOWN
from rocpr.plot._canvas import GREY, Canvas, Look, Panels, next_style, reference, shortened, text

_MOST_ROWS = 200


def slices(
    result: Results, ax: Panels = None, *, area: str | None = None, level: float = 0.95, **look: Unpack[Look]
) -> Any:
    """A row for each slice, fold, class or model, with its area, its interval and its own no-skill value.

    Gives two axes, or one if `area` names a metric of the whole curve. A list of slices or classes, one for
    each model, shares the rows. Of more than 40 slices, the weakest are shown.
    """
    asked = [Asked(name, {}) for name in (AREAS if area is None else [of_whole_curve(area)])]
    whole = _series(result, asked, IntervalOptions(level))
    series = {name: each.shortened(MOST_SHOWN) for name, each in whole.items()}
    metrics = next(iter(series.values())).metrics
    names = list(dict.fromkeys(label_of(name) for own in series.values() for name in own.names))
    if not 0 < len(names) <= _MOST_ROWS:
        raise InputError(f"a figure holds 1 to {_MOST_ROWS} rows with intervals, not {len(names):,}. Use the table.")
    labels = [text(shortened(name), 28) for name in names]
    pitch = max(0.12 * len(series) + 0.14, 0.17 * max(label.count("\n") + 1 for label in labels) + 0.06)
    margin = 0.08 * max(len(line) for label in labels for line in label.split("\n"))
    canvas = Canvas(result, ax, look, len(metrics), (3.4 + margin / len(metrics), 0.8 + pitch * len(names)))
    if any(series[name] is not each for name, each in whole.items()):
        canvas.notes.append(f"Of the slices with an interval, at most the {MOST_SHOWN} weakest are shown.")
    mean = ", mean of folds" * any(each.unfolded is not None for each in ResultGrid.of(result).parts.values())
    for k, (panel, metric) in enumerate(zip(canvas.axes, metrics, strict=True)):
        for place, (name, own) in enumerate(series.items()):
            value, low, high, chance = (own.column(each, k) for each in ("value", "low", "high", "no_skill"))
            rows = np.array([names.index(label_of(each)) for each in own.names], int)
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
        panel.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"{text(metric.display, 60)}{mean} ({percent(level)} interval)")
        panel.tick_params(axis="y", length=0)
    if any("too_few" in own.reasons(k) for own in series.values() for k in range(len(metrics))):
        canvas.notes.append("A point without a line has too few rows of a class for an interval.")
    canvas.legend(canvas.axes[0])
    return canvas.finish()


def _series(result: Results, asked: Sequence[Asked], options: IntervalOptions) -> dict[str, Estimates]:
    """Each colour's name and rows. In a mapping, a model with classes is one row: its macro average."""
    grid, is_mapping = ResultGrid.of(result), isinstance(result, Mapping) and not isinstance(result, Judged)
    series = {name: each.tabulated(asked, options) for name, each in grid.parts.items()}
    models = {name: each for name, each in grid.members.items() if isinstance(each, Judged) and name not in series}
    if not is_mapping:
        series |= {name: list(each.tables(asked, options))[-1] for name, each in models.items() if each.has_classes}
    if len(series) == len(grid):
        is_average = len(grid) == 1 and any(
            each.has_classes for part in grid.parts.values() for each in islice(part.values(), 1)
        )
        return {"Macro average" if is_average else name: each for name, each in series.items()}
    if series:
        raise InputError("single models and slices cannot share the rows of this figure. Give one kind or the other.")
    return {
        "Macro average" * any(each.has_classes for each in models.values()): tabulate("model", models, asked, options)
    }
