"""One model, between slices that are separate samples."""

from collections.abc import Hashable, Mapping
from itertools import combinations
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from rocpr._base.display import Block
from rocpr._base.errors import InputError, option, plural
from rocpr._base.types import Difference
from rocpr._inference.options import IntervalOptions, TestKeywords, split
from rocpr._inputs.slices import label_of
from rocpr._render.printout import Printout
from rocpr._results.contrasts import MOST_SAMPLES, Contrast, adjusted, resampling_note
from rocpr._results.groups import Groups
from rocpr._results.judged import Asked, Names, areas, named
from rocpr._results.same_cases import refuse_same_cases
from rocpr._results.summary import facts

UNPAIRED = "These tests are unpaired: they take each sample to be of other cases, and are wrong for the same cases."


def compare_samples(
    samples: Groups, metrics: Names = (), *, ids: Mapping[str, ArrayLike] | None = None, **options: Unpack[TestKeywords]
) -> Printout:
    """Unpaired tests of one model between slices that are separate samples: what `rocpr compare --between` prints.

    `samples` comes from `rocpr.evaluate_groups`. `ids` are columns that name the cases, with a value for each row
    that was given, so that samples which share cases are refused. Takes the options of `Comparison.difference`.
    """
    if not isinstance(samples, Groups):
        raise InputError("samples are one model's slices, with two classes and no folds. Use rocpr.evaluate_groups.")
    how, params = split(options)
    asked = samples.ask(named(metrics, params), params)
    if isinstance(params.get("threshold"), Mapping):
        raise InputError(f"samples are compared at one threshold. Give just one, as in {option('threshold', 0.5)}.")
    if not 2 <= len(samples) <= MOST_SAMPLES:
        raise InputError(
            f"{plural(len(samples), 'sample')} with both classes cannot be compared pair by pair. "
            f"Name a column with 2 to {MOST_SAMPLES} values."
        )
    cases = {}
    for column, given in (ids or {}).items():
        source, values = samples.overall.sample.require_rows("ids")[1].source, np.asarray(given)
        if len(values) != source.given:
            raise InputError(f"ids {column!r} have {len(values):,} values for {source.given:,} rows. Give one a row.")
        cases[column] = values if source.kept is None else values[source.kept]
    names = [(later, earlier) for earlier, later in combinations(samples, 2)]
    test: TestKeywords = {key: value for key, value in options.items() if key not in params}  # type: ignore[assignment]

    def difference(one: Hashable, other: Hashable, each: Asked) -> Difference:
        members = [samples.slices.rows_of(samples.slices.names.index(key)) for key in (one, other)]
        try:
            for column, values in cases.items():
                first, second = (values[own] for own in members)
                refuse_same_cases(samples[one], samples[other], (first, second), f"by column {column!r}")
            return samples[one].unpaired_difference(samples[other], each.name, **test | each.params)
        except InputError as error:
            raise InputError(f"between {label_of(one)!r} and {label_of(other)!r}: {error}") from None

    contrasts = [
        Contrast(
            samples.overall.metric(*each),
            adjusted([(str(a), str(b)) for a, b in names], [difference(*pair, each) for pair in names]),
            values={str(name): ev.value(each.name, **each.params) for name, ev in samples.items()},
            caution=next(filter(None, (ev.estimand(*each).caution() for ev in samples.values())), ""),
            is_in_summary=each in areas(),
        )
        for each in asked
    ]

    def text() -> list[Block]:
        own = samples.tabulated(areas(), IntervalOptions(how.level)).blocks(samples.name)
        return [samples.overall.describe(), *own, UNPAIRED, *(block for each in contrasts for block in each.blocks())]

    return Printout(
        text,
        lambda: facts(samples.overall) | samples.record({}, how.level) | {"paired": False, "differences": contrasts},
        [*samples.overall.notes, *resampling_note(options, contrasts)],
    )
