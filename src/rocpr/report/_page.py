"""Putting the page together, and writing it."""

import math
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from rocpr._base import display
from rocpr._base.errors import Caution, InputError, cautions
from rocpr._base.outputs import atomic, check_output
from rocpr._inputs.masses import check_share
from rocpr._results.comparison import Comparison
from rocpr._results.contrasts import Contrasts
from rocpr._results.evaluation import Evaluation
from rocpr._results.folds import Folds
from rocpr._results.groups import Groups
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.multiclass import Multiclass
from rocpr._results.summary import HEADLINES
from rocpr.plot._entries import Judged
from rocpr.plot._results import COLOURS, Drawable, Mark, evaluations, notes_of, parts
from rocpr.report import _sections as sections
from rocpr.report._explorer import explorer
from rocpr.report._stops import FEWEST_ROWS

SUFFIXES = (".html", ".htm")
MOST_CURVES = 200


def write(
    result: Drawable,
    path: str | PathLike[str],
    *,
    slices: Drawable | None = None,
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
    check_share(level, "level", 0.95)
    if len(costs) != 2 or not all(isinstance(each, Real) and 0 <= each < math.inf for each in costs):
        raise InputError(f"costs are two numbers, zero or more: of a false alarm and of a miss. They are {costs!r}.")
    judged, sliced = _models(result)
    models = sections.pooled(judged)
    sliced = [*sliced, *_slices(slices)]
    said = [*([notes] if isinstance(notes, str) else notes), *notes_of(models), *sections.notes_on_folds(judged)]
    if len(named := evaluations(models)) > MOST_CURVES:
        said.append(f"The charts hold the first {MOST_CURVES} of {len(named):,} curves. The tables have all.")
        named = dict(list(named.items())[:MOST_CURVES])
    curves = explorer(named, thresholds if isinstance(thresholds, list | tuple) else [thresholds], said)  # type: ignore[list-item]
    best = max(range(len(named)), key=[ev.average_precision() for ev in named.values()].__getitem__)
    contrasts = Contrasts(judged, test={"level": level}) if isinstance(judged, Comparison) else None
    on_slices = [note for _, each in sliced for note in getattr(each, "notes", ())]
    page = _render(
        title=title or "Classifier report",
        reading=[*dict.fromkeys(cautions(said)), *sections.reading(judged, contrasts)],
        data=sections.data(models),
        headline=sections.headline(judged, level),
        differences=sections.differences(models, contrasts),
        classes=sections.classes(models, level),
        slices=[sections.slices(name, each, level) for name, each in sliced],
        notes=[note for note in dict.fromkeys([*said, *on_slices]) if not isinstance(note, Caution)],
        explorer={"curves": curves, "first": best, "colours": len(COLOURS), "costs": list(map(float, costs))},
        level=level,
        command=command,
    )
    with atomic(path, inputs=inputs) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _members(result: Drawable) -> dict[str, Any]:
    return {result.name: result} if isinstance(result, Groups | Multiclass) else parts(result)


def _models(result: Drawable) -> tuple[sections.Models, list[tuple[str, Any]]]:
    """The models, where slices stand for all their rows together and folds for their mean; and those slices."""
    if isinstance(result, MeanOfFolds):
        members: Mapping[str, Any] = {result.name: result}
    else:
        members = result if isinstance(result, Comparison) else _members(result)
    models = {name: _as_one(each) for name, each in members.items()}
    if not all(isinstance(each, Judged) for each in models.values()):
        raise InputError("a report takes one comparison, or a list or mapping of single models, slices or classes.")
    sliced = {name: each.folds if isinstance(each, MeanOfFolds) else each for name, each in members.items()}
    return result if isinstance(result, Comparison) else models, [
        (name if isinstance(each, Groups) else f"{name} by fold", each)
        for name, each in sliced.items()
        if not isinstance(each, Judged)
    ]


def _as_one(member: Any) -> Any:
    if isinstance(member, Folds) and len(member) > 1:
        return member.mean
    return member.overall if isinstance(member, Groups) else member


def _slices(slices: Drawable | None) -> list[tuple[str, Any]]:
    if slices is None or (not slices and not isinstance(slices, Groups)):
        return []
    members = _members(slices)
    is_slice = [isinstance(each, Evaluation | Multiclass) for each in members.values()]
    if all(is_slice) and isinstance(slices, Mapping):
        return [("Slices", slices)]
    if any(is_slice):
        raise InputError("slices= takes what rocpr.evaluate_groups returns, or a list or mapping of those.")
    return list(members.items())


def _render(**content: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    templates = Environment(
        loader=PackageLoader("rocpr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {each.__name__: each for each in (display.number, display.percent, display.printable)}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    fixed = {"plotly": get_plotlyjs(), "version": version("rocpr"), "areas": HEADLINES, "fewest_rows": FEWEST_ROWS}
    return templates.get_template("page.html").render(content | fixed)
