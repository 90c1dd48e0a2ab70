"""`rocpr report`."""

import shlex
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rocpr._base.errors import DataWarning, listing
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Level, exact_number
from rocpr.cli.output import printer
from rocpr.cli.subjects import NO_BREAKDOWN, Breakdown, load
from rocpr.cli.threshold import NO_GOAL, GoalOptions


def report(
    files: Files,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    title: str | None = None,
    threshold: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None,
    level: Level = 0.95,
    aim: GoalOptions = NO_GOAL,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """One HTML page that works offline: the figures, a threshold slider, differences and slices.

    A measure with its limits, costs, and a budget can all be given at once. Each adds a button to the slider.

    Args:
        output: The .html file to write.
        title: The page's heading.
        threshold: Add a button for this threshold. Repeat it for several.
    """
    from rocpr._base.outputs import check_output
    from rocpr._results.comparison import Comparison
    from rocpr.report._page import SUFFIXES, write

    check_output(output, suffixes=SUFFIXES)
    own = {
        "threshold": threshold,
        "level": None if level == 0.95 else level,
        "title": title,
        "output": _without_folders(str(output)),
    }
    with printer(data.memory) as out:
        request = data.request(files)
        marks: list[Any] = [each.chooser(request.source, out) for each in _separate(aim)]
        marks += [exact_number(each, "--threshold") for each in threshold or ()]
        with warnings.catch_warnings(record=True) as caught:  # the page's reader needs these as much as its writer
            subjects = load(request, breakdown, pooled=True)
        doubts = [each.message.args[0] for each in caught if isinstance(each.message, DataWarning)]
        out.note([*doubts, *subjects.notes])
        has_folds = breakdown.fold and len(subjects.defined) > 1
        models = subjects.means_of_folds() if has_folds else subjects.models
        by = listing(breakdown.by or [str(breakdown.fold)])
        class_slices = {f"{model.name} by {by}": own for model, own in zip(models, subjects.class_slices, strict=False)}
        write(
            Comparison(models) if len(models) > 1 else models[0],
            output,
            slices=None if has_folds else subjects.groups or class_slices,
            thresholds=marks,
            costs=_costs(aim),
            title=title,
            level=level,
            notes=doubts,
            command=_command(files, _changed(data) | _changed(breakdown) | _changed(aim) | own),
            inputs=subjects.inputs,
        )
    print(output)


def _separate(aim: GoalOptions) -> list[GoalOptions]:
    """One aim for the measure and its limits, one for the costs and one for the budget, as far as they are given."""
    goals: list[dict[str, Any]] = [{}, {}, {}]
    for name, value in _changed(aim).items():
        goals[1 if name.endswith(("_cost", "_benefit")) else 2 if name in ("top", "per", "share") else 0][name] = value
    return [GoalOptions(**goal) for goal in goals if goal]


def _costs(aim: GoalOptions) -> tuple[float, float]:
    """The page can price only a false alarm and a miss, each at one number. Other costs have just their button."""
    try:
        costs = float(aim.fp_cost or ""), float(aim.fn_cost or "")
    except ValueError:
        return 1, 1
    return costs if min(costs) >= 0 else (1, 1)


def _changed(options: Any) -> dict[str, Any]:
    usual = vars(type(options)())
    return {name: value for name, value in vars(options).items() if value != usual[name]}


def _without_folders(name: str) -> str:
    path = Path(name)
    return path.name if path.is_absolute() or ".." in path.parts or name.startswith("~") else name


def _command(files: list[str], options: Mapping[str, Any]) -> str:
    """What was typed, less any folders that are not below the current one, as those tell of the user's machine."""
    words = ["rocpr", "report", *map(_without_folders, files)]
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            typed = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            if value is False:
                words.append(f"--no-{flag[2:]}")
                continue
            words += [flag] if value is True else [f"{flag}={typed}"] if typed.startswith("-") else [flag, typed]
    return shlex.join(words)
