"""The parts that `rocpr evaluate` adds on request, each as text and as JSON."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from rocpr._base.display import Block, TextTable, count, number, percent, pvalue, span
from rocpr.cli.metrics import BOTH_AREAS
from rocpr.cli.subjects import Subjects

if TYPE_CHECKING:
    from rocpr._results.evaluation import Evaluation
    from rocpr._results.groups import Groups
    from rocpr._results.multiclass import Multiclass


class Section(NamedTuple):
    blocks: Callable[[], list[Block]]
    json: Callable[[], list[dict[str, Any]]]
    """More keys for each model."""
    is_resampled: bool = False


def intervals(
    subjects: Subjects,
    means: Sequence[Any],
    asked: Sequence[tuple[str, Mapping[str, Any]]],
    method: Any,
    level: float,
    resamples: int,
    seed: int,
) -> Section:
    """The figures asked for: of each model on all rows, and then in each of its slices, with any `means` of folds."""
    from rocpr._inference import estimand as estimands
    from rocpr._metrics.registry import for_model

    def of_model(model: Any, slices: Mapping[Any, Any]) -> list[tuple[dict[str, Any], Any, Any]]:
        parts = [({}, model, method), *(({"group": key}, part, method) for key, part in slices.items())]
        parts += [
            ({}, mean, method if method in estimands.METHODS else None) for mean in means if mean.name == model.name
        ]
        found = []
        for name, shared in asked:
            where = for_model(model.name, shared)
            for place, part, own in parts:
                estimate = part.estimate(name, method=own, level=level, resamples=resamples, seed=seed, **where)
                found.append((place, part.figure(name, **where), estimate))
        return found

    results = list(map(of_model, subjects.models, subjects.slices))
    flat = [
        (", ".join(map(str, [model.name, *place.values()])), figure.display, each)
        for model, own in zip(subjects.models, results, strict=True)
        for place, figure, each in own
    ]
    rows = [[name, title, number(each.value), each.span(), each.method] for name, title, each in flat]
    notes = [f"For {name!r}, {title}: {each.note}." for name, title, each in flat if each.note]
    notes += ["The other tables keep the default method."] * bool(method)
    return Section(
        lambda: [TextTable(["", "", "Value", f"{percent(level)} interval", "Method"], rows, left=2), " ".join(notes)],
        lambda: [
            {
                "metrics": [
                    place | {"metric": figure.name, "title": figure.display} | each.to_dict()
                    for place, figure, each in own
                ]
            }
            for own in results
        ],
        any(each.resamples for _, _, each in flat),
    )


def skill_tests(models: "Sequence[Evaluation]", level: float, resamples: int, seed: int) -> Section:
    tests = [
        {name: ev.skill_test(name, level=level, resamples=resamples, seed=seed) for name in BOTH_AREAS} for ev in models
    ]
    rows = [
        [
            ev.name,
            ev.figure(name).display,
            number(test.value),
            span(test.low, test.high),
            pvalue(test.pvalue),
        ]
        for ev, own in zip(models, tests, strict=True)
        for name, test in own.items()
    ]
    header = ["Against no skill", "", "Value", f"{percent(level)} of random scores", "p"]
    return Section(lambda: [TextTable(header, rows, left=2)], lambda: [{"skill_test": own} for own in tests], True)


def histograms(models: "Sequence[Evaluation]") -> Section:
    found = {ev.name: ev.histogram(10) for ev in models}

    def grid(name: str) -> TextTable:
        each = found[name]
        bins = zip(each.edges, each.edges[1:], each.positives, each.negatives, strict=False)
        rows = [[span(low, high), *map(count, sizes)] for low, high, *sizes in bins]
        return TextTable([name, "Positives", "Negatives"], rows)

    return Section(lambda: list(map(grid, found)), lambda: [{"histogram": vars(each)} for each in found.values()])


def slices(groups: "Sequence[Groups]", threshold_of: Callable[[str], Any], level: float) -> Section:
    return Section(
        lambda: [block for each in groups for block in each.slice_blocks(threshold_of(each.name), level)],
        lambda: [each.to_dict(threshold_of(each.name), level) for each in groups],
    )


def class_slices(
    models: "Sequence[Mapping[Any, Multiclass]]", means: Sequence[Any], average: Any, level: float
) -> Section:
    from rocpr._results.class_summary import SlicedAverages

    parts = [SlicedAverages(each, average, level, mean) for each, mean in zip_longest(models, means)]
    return Section(
        lambda: [block for part in parts for block in part.blocks()], lambda: [part.to_dict() for part in parts]
    )
