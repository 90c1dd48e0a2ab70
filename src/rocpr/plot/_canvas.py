"""What every Matplotlib figure shares: panels, colours, legends, notes, and saving."""

import math
import textwrap
import warnings
from collections.abc import Collection, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import offset_copy

from rocpr._base.display import printable
from rocpr._base.errors import InputError, option, plural, refuse_unexpected, warn
from rocpr._base.outputs import atomic, check_output
from rocpr._results.evaluation import Evaluation
from rocpr._results.grid import ResultGrid, Results
from rocpr.plot._results import COLOURS, evaluations

Panels = Axes | Sequence[Axes] | None

SUFFIXES = (".png", ".svg", ".pdf")
GREY = "#6b6b6b"
SQUARE, WIDE = (4.0, 3.8), (4.8, 3.2)
_DASHES = ("-", "--", "-.")
MOST_CURVES = len(COLOURS) * len(_DASHES)
_BEHIND = 1.9
_LONGEST_NAME = 160
_MOST_PIXELS = 100_000_000


class Look(TypedDict, total=False):
    """What every figure takes."""

    title: str | None
    size: tuple[float, float] | None
    """Width and height in inches. By default a figure grows to hold its legend."""
    notes: bool
    """False leaves out the notes under the figure, except one that says that it is approximate."""


def text(words: object, width: int = _LONGEST_NAME) -> str:
    """Words wrapped, and spelled so that Matplotlib neither typesets `$x$` nor hides `_x` from a legend."""
    wrapped = textwrap.fill(printable(words), max(width, 12)).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + wrapped if wrapped.startswith("_") else wrapped


def _measuring() -> "warnings.catch_warnings[None]":
    """Letters that the font lacks are reported when the figure is drawn, and need not be when it is measured."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


def drawable(result: Results) -> dict[str, Evaluation]:
    grid = ResultGrid.of(result)
    if (size := max([len(grid), *map(len, grid.parts.values())])) <= MOST_CURVES:
        size = len(named := evaluations(result))
    if size > MOST_CURVES:
        raise InputError(
            f"{size:,} curves cannot be told apart in one figure; the most is {MOST_CURVES}. "
            "Draw some of them, or their areas with the 'slices' figure."
        )
    return {shortened(name): ev for name, ev in named.items()}


def next_style(ax: Axes) -> dict[str, Any]:
    """The first colour and dashes that these axes do not have yet, so that calls can share them."""
    taken = {(line.get_color(), line.get_linestyle()) for line in ax.lines}
    free = ((colour, dashes) for dashes in _DASHES for colour in COLOURS if (colour, dashes) not in taken)
    return dict(zip(("color", "linestyle"), next(free, (GREY, "-")), strict=True))


def reference(ax: Axes, x: Any, y: Any, label: str | None, **style: Any) -> None:
    """A line to judge the curves by. It lies behind them, and comes after them in the legend, once."""
    label = None if label in ax.get_legend_handles_labels()[1] else label
    usual: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.1}
    ax.plot(x, y, zorder=_BEHIND, label=label, **usual | style)


class Canvas:
    """One or more panels: new ones, or the user's own."""

    def __init__(
        self, result: Results, ax: Panels, look: Look, count: int = 1, panel: tuple[float, float] = SQUARE
    ) -> None:
        refuse_unexpected(look, Look.__annotations__)
        self.look, self.notes, self.is_ours = look, ResultGrid.of(result).notes_within(), ax is None
        self._legend_titles: dict[Axes, str | None] = {}
        self.columns = count if count <= 3 else 2 if count == 4 else 3
        if ax is None:
            self.axes = self._new_axes(count, panel)
        elif look.get("size") is not None:
            raise InputError("size= is for a new figure, and ax= is part of one that has its size. Leave one out.")
        else:
            self.axes = list(np.ravel(np.array(ax, object)))
            if len(self.axes) != count or not all(isinstance(each, Axes) for each in self.axes):
                raise InputError(f"this figure has {plural(count, 'panel')}. Give ax= one Matplotlib Axes for each.")
        self.figure: Any = self.axes[0].get_figure(root=True)

    def _new_axes(self, count: int, panel: tuple[float, float]) -> list[Axes]:
        from matplotlib import pyplot

        rows = math.ceil(count / self.columns)
        size = self.look.get("size") or (panel[0] * self.columns, panel[1] * rows)
        if np.shape(size) != (2,) or not all(1 <= side <= 200 for side in size):
            raise InputError(f"a size is a width and a height, each from 1 to 200 inches, not {size!r}.")
        figure = pyplot.figure(figsize=size, layout="constrained")
        axes = [figure.add_subplot(rows, self.columns, place + 1) for place in range(count)]
        for ax in axes:
            ax.spines[["top", "right"]].set_visible(False)
            ax.grid(color="#e8e8e8", linewidth=0.6)
            ax.set_axisbelow(True)
        return axes

    def wrapped(self, words: object, size: str = "small", *, whole: bool = False) -> str:
        """`text` in lines that fit across a panel, or across the `whole` figure."""
        if self.is_ours:
            inches = self.figure.get_figwidth() - 0.2 if whole else self.figure.get_figwidth() / self.columns - 1.25
        else:
            inches = self.axes[0].bbox.width / self.figure.dpi - (0 if whole else 0.5)
        plain = printable(words) or " "
        with _measuring():
            points = text_to_path.get_text_width_height_descent(plain, FontProperties(size=size), False)[0]
        return text(words, int(len(plain) * 0.94 * inches * 72 / max(points, 1)))

    def label(self, name: object, figures: object = None) -> str:
        """A legend's entry, with its figures kept on one line."""
        if figures is None:
            return self.wrapped(name)
        joined = self.wrapped(f"{name}: {figures}")
        return joined if str(figures) in joined else f"{self.wrapped(f'{name}:')}\n{figures}"

    def name_panels(self, names: Collection[str]) -> None:
        for ax, name in zip(self.axes, names if len(names) > 1 else (), strict=False):
            ax.set_title(self.wrapped(name, "medium"), fontsize="medium")

    def legend(self, ax: Axes, title: str | None = None) -> None:
        """Give a panel a legend when the figure is finished."""
        self._legend_titles[ax] = title

    def finish(self) -> Any:
        """Add legends, title and notes, and make room for them. Gives the axes, or a list if there are several."""
        once = self._draw_title(), self._draw_notes()
        with _measuring():
            corners = self._free_corners() if self.is_ours else dict.fromkeys(self.axes, ("best", "small"))
            legends = [self._draw_legend(ax, corners.get(ax)) for ax in self._legend_titles]
            rows, in_each_row = math.ceil(len(self.axes) / self.columns), (legends, [ax.title for ax in self.axes])
            room = rows * sum(max((each.get_window_extent().height for each in own), default=0) for own in in_each_row)
            room += sum(each.get_window_extent().height + 8 for each in once if each)
        if self.is_ours and not self.look.get("size"):
            self.figure.set_figheight(self.figure.get_figheight() + room / self.figure.dpi)
        elif self.is_ours and not corners and room > self.figure.bbox.height / 3:
            width, height = self.figure.get_size_inches()
            taller = f"{width:g} by {math.ceil(2 * (height + room / self.figure.dpi)) / 2:g}"
            warn(f"The legend has no free corner, and under the axes it squeezes them. Try a size of {taller} inches.")
        return self.axes[0] if len(self.axes) == 1 else self.axes

    def _free_corners(self) -> dict[Axes, tuple[str, str]]:
        """In a figure that cannot grow: where each legend hides only lines of reference, if every one has a place."""
        corners: dict[Axes, tuple[str, str]] = {}
        if not self.look.get("size") or any(ax.patches or ax.texts for ax in self.axes):
            return corners
        self.figure.get_layout_engine().execute(self.figure)
        for ax in self._legend_titles:
            lines = [line for line in ax.lines if line.zorder != _BEHIND]
            paths = [line.get_transform().transform_path(line.get_path()) for line in lines]
            paths += [band.get_transform().transform_path(path) for band in ax.collections for path in band.get_paths()]
            for size, place in product(("x-small", "xx-small"), ("lower right", "lower left", "upper right")):
                box = self._draw_legend(ax, corner := (place, size)).get_window_extent()
                is_within = box.width < 0.95 * ax.bbox.width and box.height < 0.95 * ax.bbox.height
                if is_within and not any(path.intersects_bbox(box, filled=False) for path in paths):
                    corners[ax] = corner
                    break
        return corners if len(corners) == len(self._legend_titles) else {}

    def _draw_legend(self, ax: Axes, corner: tuple[str, str] | None) -> Any:
        """In a corner of the axes, at a size of type; or else below them, where it can hide no curve."""
        handles = sorted(ax.get_legend_handles_labels()[0], key=lambda each: getattr(each, "zorder", 0) == _BEHIND)
        place, size = corner or (None, "small")
        where: dict[str, Any] = {"loc": place}
        if corner is None:
            below = offset_copy(ax.transAxes, self.figure, y=-3.7 * matplotlib.rcParams["font.size"], units="points")
            where = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below, "frameon": False}
            where |= {"borderaxespad": 0, "borderpad": 0}
        elif self.is_ours:
            where |= {"framealpha": 1, "edgecolor": "#e8e8e8", "labelspacing": 0.3}
        title = self._legend_titles[ax]
        return ax.legend(handles=handles, title=title, fontsize=size, title_fontsize=size, alignment="left", **where)

    def _draw_title(self) -> Any:
        if not (title := self.look.get("title")):
            return None
        place = self.figure.suptitle if self.is_ours else self.axes[0].set_title
        return place(self.wrapped(title, "large", whole=True))

    def _draw_notes(self) -> Any:
        notes = [note for note in dict.fromkeys(self.notes) if self.look.get("notes", True) or "approximate" in note]
        if not notes:
            return None
        words = "\n".join(self.wrapped(note, "x-small", whole=True) for note in notes)
        style: dict[str, Any] = {"fontsize": "x-small", "color": "#444444", "ha": "left"}
        if self.is_ours:
            return self.figure.supxlabel(words, x=0.015, **style)
        ax = self.axes[0]
        under = (ax.transAxes, ax.xaxis.label)
        return ax.annotate(words, (0, 0), (0, -4), xycoords=under, textcoords="offset points", va="top", **style)


def save(
    ax: Axes | Sequence[Axes], path: str | PathLike[str], *, dpi: float = 300, inputs: Collection[Path] = ()
) -> None:
    """Write the figure that holds these axes to a .png, .svg or .pdf file, whole or not at all.

    Text stays text that a journal can edit, and the same figure gives the same bytes. None of `inputs` is replaced.
    """
    figure: Any = np.ravel(np.array(ax, object))[0].get_figure(root=True)
    check_output(path, inputs=inputs, suffixes=SUFFIXES)
    suffix = Path(path).suffix.lower()
    if not dpi >= 30 or (suffix == ".png" and figure.get_size_inches().prod() * dpi**2 > _MOST_PIXELS):
        raise InputError(f"{option('dpi')} must be 30 or more, and give at most {_MOST_PIXELS:,} pixels, not {dpi}.")
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "rocpr", "pdf.fonttype": 42}
    settings["path.simplify_threshold"] = 0.02  # in points for vector files, where the default shows when enlarged
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with atomic(path, inputs=inputs) as temporary, matplotlib.rc_context(settings):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            figure.savefig(temporary, dpi=dpi, metadata=undated)
        said = dict.fromkeys(str(each.message) for each in caught)
        if any("collapsed to zero" in each for each in said):
            raise InputError(f"the figure's text leaves no room for its curves. Give a larger {option('size')}.")
    lacking = [each for each in said if "missing from" in each or "does not support" in each]
    if lacking and suffix != ".svg":
        warn("The font lacks some letters in the names. Write an .svg file, or set Matplotlib's font.family.")
    for message in said.keys() - lacking:
        warn(message)
