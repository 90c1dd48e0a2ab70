"""Write the pages that come from the code: the measures, the library's names and the commands' options."""

import contextlib
import inspect
import io
import os
import re
from pathlib import Path
from unittest import mock

import rocpr
from rocpr import cli
from rocpr._metrics.registry import METRICS
from rocpr.measures import MEASURES

MADE_BY = "<!-- Written by docs/generate.py. Change the code, then run: make docs -->"
CLASSES = (
    "Evaluation",
    "Comparison",
    "Groups",
    "Folds",
    "Sliced",
    "MeanOfFolds",
    "Multiclass",
    "Check",
    "Accumulator",
    "OperatingPoint",
)
INTERNAL = {
    "blocks",
    "checked",
    "counts_at",
    "ask",
    "tables",
    "of",
    "of_each",
    "warn_if_doubtful",
}
EVERYWHERE = ("estimates", "metrics")
INTERNAL_OPTIONS = {"inputs", "locate", "origin", "self"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def page(title, *parts):
    return "\n\n".join([f"# {title}", MADE_BY, *parts]) + "\n"


def prose(thing, paragraphs=1):
    """A docstring's first paragraphs, without its examples."""
    parts = [part for part in (inspect.getdoc(thing) or "").split("\n\n") if not part.startswith((">>>", "Args:"))]
    return " ".join(" ".join(parts[:paragraphs]).split())


def measures():
    def names(measure):
        return ", ".join(f"`{name}`" for name in (measure.name, *measure.aliases))

    own = [name for name in METRICS if hasattr(rocpr.Evaluation, name)]
    return page(
        "Measures",
        "## Of the whole curve",
        "Each is a method of an evaluation, and a name that `interval`, `difference`, `--metric` and `--require` take. "
        "As names, the other interpolations of `pr_auc` are `pr_auc_davis_goadrich` and `pr_auc_trapezoid`.",
        table(["name", "definition"], [[f"`{name}`", prose(getattr(rocpr.Evaluation, name), 2)] for name in own]),
        "## At a threshold",
        "A row is flagged when `score >= threshold`. Each name works as an attribute of a point, an axis of a curve, "
        "a goal or limit for a threshold, and in intervals and tests. A measure that divides 0 by 0 is undefined: "
        "NaN in Python and null in JSON. One with no source is a plain ratio of the counts.",
        table(
            ["names", "measure", "definition", "better", "source"],
            [[names(m), m.display, m.definition, m.better or "", m.source] for m in MEASURES.values()],
        ),
    )


def call(name, thing):
    if not callable(thing):
        return f"`{name}`"
    signature = inspect.signature(thing)
    plain = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in INTERNAL_OPTIONS
    ]
    return f"`{name}{signature.replace(parameters=plain, return_annotation=signature.empty)}`"


def listed(owner, prefix, names):
    things = [(name, getattr(owner, name)) for name in names]
    rows = [[call(prefix + name, thing), prose(thing)] for name, thing in things if prose(thing)]
    return table(["name", "what it gives"], rows)


def functions(module):
    return [name for name in module.__all__ if inspect.isfunction(getattr(module, name))]


def members(kind):
    own = {name: None for base in kind.__mro__[::-1] if base.__module__.startswith("rocpr") for name in vars(base)}
    described = (name for name in own if not name.startswith("_") and name not in INTERNAL)
    return [name for name in described if not isinstance(getattr(kind, name), int | float | str | tuple | type(None))]


def api():
    parts = [
        "`help(rocpr.evaluate)` and its like give each name's options in full, with an example. Bad input raises "
        "`rocpr.InputError`, a `ValueError`; doubtful input warns with `rocpr.DataWarning`. Names that are not on "
        "this page or in the manual are internal, and may change.",
        "## Functions",
        listed(rocpr, "rocpr.", functions(rocpr)),
        "## Every result",
        listed(rocpr.Evaluation, ".", EVERYWHERE),
    ]
    for name in CLASSES:
        kind = getattr(rocpr, name)
        own = [member for member in members(kind) if name != "Folds" or not hasattr(rocpr.Groups, member)]
        own = [member for member in own if member not in EVERYWHERE]
        parts += [f"## {name}", prose(kind, 2), listed(kind, ".", own)]
    for name in ("plot", "report", "sklearn", "spark"):
        module = getattr(rocpr, name)
        parts += [f"## rocpr.{name}", listed(module, "", functions(module))]
    return page("The library", *parts)


def help_of(*arguments):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), mock.patch.dict(os.environ, COLUMNS="110", NO_COLOR="1"):
        cli.run([*arguments, "--help"])
    return "\n".join(line.rstrip() for line in printed.getvalue().strip().splitlines())


def commands():
    parts = [
        "Results go to standard output, and notes and progress to standard error. The exit status is 0 when done, "
        "1 for a failed `check`, and 2 for bad input or usage. `--json` prints strict JSON: what is undefined is null, "
        'and infinities are the strings "inf" and "-inf". A group of options is shown only where it first appears.'
    ]
    seen = set()
    for name in cli.COMMANDS:
        usage, *panels = re.split(r"(?m)^(?=╭)", help_of(name) + "\n")
        repeats = [panel.split("─")[1].strip() for panel in panels if panel in seen and "FILE" not in panel]
        shown = "".join([usage, *(panel for panel in panels if panel not in seen)])
        seen.update(panels)
        parts += [f"## rocpr {name}", f"```text\n{shown.strip()}\n```"]
        parts += [f"It also takes these groups: {'; '.join(repeats)}."] if repeats else []
    return page("The commands", *parts)


PAGES = {"measures.md": measures, "api.md": api, "commands.md": commands}

if __name__ == "__main__":
    for name, write in PAGES.items():
        Path(__file__).with_name(name).write_text(write())
