"""ROC and precision-recall curves as text."""

import os
import shutil
import sys
from itertools import cycle

from rocpr._base.display import number, printable
from rocpr._results.grid import Results
from rocpr._table import curves
from rocpr.plot._results import evaluations
from rocpr.plot._traces import coordinates

_COLOURS = (32, 166, 36, 175, 214, 117, 244, 125)
"""The nearest to the figures' colours among a terminal's 256."""
_SYMBOLS = "*o+x#@%&=~^v"
_POINTS = 2000
_TICKS = [0, 0.25, 0.5, 0.75, 1]


def draw(result: Results, *, width: int | None = None, colour: bool | None = None) -> str:
    """Both curves side by side, with a key below. No skill is dotted, on precision only if all share a prevalence.

    `width` is by default the terminal's, up to 110 columns. `colour` is by default on at a terminal, unless
    NO_COLOR is set; without it, each curve has its own symbol.
    """
    import plotext

    named = evaluations(result)
    width = max(width or min(shutil.get_terminal_size().columns, 110), 40)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") if colour is None else colour
    is_fine = len(named) <= (len(_COLOURS) if colour else 1)
    styles = dict(zip(named, zip(cycle(["braille"] if is_fine else _SYMBOLS), cycle(_COLOURS)), strict=False))
    traced = {name: curves.thin(ev.count_table, curves.ROC_AND_PR, _POINTS) for name, ev in named.items()}
    prevalences = {ev.prevalence for ev in named.values()}

    plotext.terminal.limit(False, False)
    figure = plotext.figure.clear().plot_size(width, width // 5 + 4).subplots(1, 2).theme("colorless")
    titles = {"roc": ("ROC: recall", "False positive rate"), "pr": ("Precision", "Recall")}
    for column, (kind, (title, across)) in enumerate(titles.items(), 1):
        panel = figure.subplot(1, column).title(title).label(across)
        panel.ruler("both").lim(0, 1).ticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
        if kind == "roc" or len(prevalences) == 1:
            dots = [step / 16 for step in range(17)]
            panel.draw(panel.signal(dots, dots if kind == "roc" else [*prevalences] * len(dots), marker="."))
        for name, points in traced.items():
            x, y = coordinates(kind, points.counts)
            if kind == "pr":
                x, y = x.repeat(2)[:-1], y.repeat(2)[1:]
            panel.draw(panel.signal(x.tolist(), y.tolist(), marker=plotext.marker(*styles[name])).lines())
    picture = figure.build().string(colorless=not colour)
    plotext.figure.clear()

    def key(name: str) -> str:
        (symbol, shade), ev = styles[name], named[name]
        sample = ("⠶" if is_fine else symbol) * 2
        areas = f"ROC AUC {number(ev.roc_auc())}, average precision {number(ev.average_precision())}"
        return f"{plotext.colorize(sample, shade).string() if colour else sample} {printable(name)}: {areas}"

    return "\n".join([*(line.rstrip() for line in picture.splitlines()), *map(key, named), ".. no skill"])
