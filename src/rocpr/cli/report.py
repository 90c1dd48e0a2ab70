"""`rocpr report`."""

import shlex
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rocpr._base.errors import DataWarning
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Level, exact_number
from rocpr.cli.output import printer
from rocpr.cli.threshold import NO_GOAL, GoalFlags


def report(
    files: Files,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    title: str | None = None,
    threshold: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None,
    metric: list[str] | None = None,
    level: Level = 0.95,
    aim: GoalFlags = NO_GOAL,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """One HTML page that works offline: the figures, a threshold slider, differences and slices.

    A measure with its limits, costs, and a budget can all be given at once. Each adds a button to the slider.

    Args:
        output: The .html file to write.
        title: The page's heading.
        threshold: Add a button for this threshold. Repeat it for several.
        metric: Also show this metric of the whole curve, such as brier. Repeat it for several.
    """
    from rocpr._base.outputs import check_output
    from rocpr._io.results import grid_of
    from rocpr.plot._results import Mark
    from rocpr.report._page import SUFFIXES, write

    check_output(output, suffixes=SUFFIXES)
    own = {
        "threshold": threshold,
        "metric": metric,
        "level": None if level == 0.95 else level,
        "title": title,
        "output": _without_folders(str(output)),
    }
    with printer(data.memory) as out:
        request = data.request(files, breakdown)
        choosers = [each.chooser(request) for each in _separate(aim)]
        marks: list[Mark] = [*choosers, *(exact_number(each, "--threshold") for each in threshold or ())]
        with warnings.catch_warnings(record=True) as caught:  # the page's reader needs these as much as its writer
            grid = grid_of(request)
        doubts = [each.message.args[0] for each in caught if isinstance(each.message, DataWarning)]
        out.note([*doubts, *grid.notes])
        write(
            grid,
            output,
            metrics=metric or (),
            thresholds=marks,
            costs=_costs(aim),
            title=title,
            level=level,
            notes=doubts,
            command=_command(files, _changed(data) | _changed(breakdown) | _changed(aim) | own),
            inputs=request.source.paths,
        )
        out.note(note for each in choosers for note in each.notes)
    print(output)


def _separate(aim: GoalFlags) -> list[GoalFlags]:
    """One aim for the measure and its limits, one for the costs and one for the budget, as far as they are given."""
    goals: list[dict[str, Any]] = [{}, {}, {}]
    for name, value in _changed(aim).items():
        goals[1 if name.endswith(("_cost", "_benefit")) else 2 if name in ("top", "per", "share") else 0][name] = value
    return [GoalFlags(**goal) for goal in goals if goal]


def _costs(aim: GoalFlags) -> tuple[float, float]:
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
