"""Checking labels, scores and what goes with them, all together."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rocpr._base.errors import Caution, CountsError, InputError, listing, option, plural, warn
from rocpr._base.types import Array, BoolArray, PerClass
from rocpr._inputs import masses
from rocpr._inputs.columns import Column, collected, encode, pick, read, read_numbers, title
from rocpr._inputs.dropped import Dropped, Retention, could_differ
from rocpr._inputs.labels import Classes, classify
from rocpr._inputs.options import NO_OPTIONS, Missing, Origin, RowOptions
from rocpr._inputs.rows import Gaps, Key, Provenance, Rows
from rocpr._inputs.slices import Slices, label_of

_Given = tuple[str, Any, Callable[[object, str], Column]]
"""An input's role, its values, and how to read them."""


def prepare(
    labels: object,
    scores: Mapping[str, object],
    options: RowOptions = NO_OPTIONS,
    *,
    keys: tuple[object, ...] = (),
    partial: bool = False,
    binary: bool = True,
) -> Rows:
    """Check everything, and return plain arrays.

    `keys` are further columns that name groups. With `partial`, these are only some of the rows, so they may
    lack a class or be none. Without `binary`, the labels are not judged, and become the first key.
    """
    positive, weights, counts, prevalence, cluster, missing, lower_is_positive, one_vs_rest, data, origin = options
    if type(lower_is_positive) not in (bool, np.bool_):
        raise InputError(
            f"lower_is_positive must be True or False, not {lower_is_positive!r}. It applies to every model: "
            "if they differ in direction, name some with lower_is_positive_for=."
        )
    if missing not in ("error", "drop"):
        raise InputError(f"missing must be 'error' or 'drop', not {missing!r}.")
    if prevalence is not None:
        prevalence = masses.check_share(prevalence, "prevalence", 0.002)

    given: list[_Given] = [("labels", labels, read)]
    for name, values in scores.items():
        given.append((name, values, read_numbers))
    has_extras = weights is not None or counts is not None or cluster is not None or bool(keys)
    if has_extras:
        extras = [
            ("weights", weights, read_numbers),
            ("counts", counts, read_numbers),
            ("cluster", cluster, read),
        ]
        given += [each for each in extras if each[1] is not None] + [("by", key, read) for key in keys]
    inputs, columns, has_gaps = _read_all(given, data)
    length = len(columns[0].values)
    if length == 0 and not partial:
        raise InputError("there are no rows. Check the filter or the file that they came from.")

    def name_of(index: int = 0) -> str:
        return title(inputs[index], given[index][0])

    kept, truth = None, columns[0]
    notes = tuple(origin.notes)
    if has_gaps:
        kept, said = _complete_rows(columns, name_of, len(scores), missing, origin, partial)
        notes += said
        columns[0] = columns[0]._replace(missing=~kept)
    if binary:
        is_positive, classes = classify(
            columns[0], name_of, positive, one_vs_rest=one_vs_rest, as_typed=origin.as_typed, partial=partial
        )
    else:
        is_positive, classes = np.zeros(length, bool), Classes(None, None)
    models = {name: columns[index].values for index, name in enumerate(scores, 1)}
    rows = Rows(is_positive, models, classes, bool(lower_is_positive), Provenance(length, notes), prevalence)
    if not binary:
        rows.keys = (Key(*encode(columns[0])),)
    if kept is not None:
        rows.source.dropped = length - int(np.count_nonzero(kept))
    if has_extras or kept is not None:
        first = 1 + len(scores)
        extra = [(given[i][0], name_of(i), columns[i]) for i in range(first, len(given))]
        rows = _with_extras(rows, extra, kept, origin)
    cautions: tuple[Caution, ...] = ()
    if kept is not None or (partial and missing == "drop" and length):
        if binary:
            truth = _as_classes(truth, is_positive, kept, positive if classes[0] is None else classes[0], origin)
        by_role = {role: column for (role, _, _), column in list(zip(given, columns, strict=True))[1 + len(scores) :]}
        scored, by = dict(zip(scores, columns[1:], strict=False)), columns[len(columns) - len(keys) :]
        cautions = _compare_dropped(rows, truth, scored, by_role, by, kept, binary, partial)
    if binary and not partial:
        positives = np.count_nonzero(rows.is_positive)
        if positives in (0, len(rows.is_positive)):
            weightless = length - rows.source.dropped - len(rows.is_positive)
            raise one_class(*rows.observations(), rows.source.dropped, weightless)
    rows.source.notes += cautions
    for caution in cautions:
        warn(caution)
    return rows


def _as_classes(
    labels: Column, is_positive: BoolArray, kept: BoolArray | None, positive: object, origin: Origin
) -> Column:
    """Whether each row that has a label is positive, even where only dropped rows have that label."""
    if kept is not None:
        try:
            is_named = positive is not None
            is_positive = classify(
                labels, str, positive, one_vs_rest=is_named, as_typed=origin.as_typed, partial=True
            ).is_positive
        except InputError:  # a stray label in a row that is dropped anyway
            return Column(is_positive, ~kept)
    return Column(is_positive, labels.missing)


def _compare_dropped(
    rows: Rows,
    labels: Column,
    scores: Mapping[str, Column],
    extras: Mapping[str, Column],
    keys: Sequence[Column],
    kept: BoolArray | None,
    is_binary: bool,
    partial: bool,
) -> tuple[Caution, ...]:
    """Fill in `retention` and `gaps`, from the columns as they came in. Gives any caution, of all rows or a slice."""
    kept = np.ones(rows.source.given, bool) if kept is None else kept
    counts, weights = (extras.get(role) for role in ("counts", "weights"))
    is_counted = np.ones(rows.source.given, bool)  # a weight of zero leaves a row out by design, whatever it lacks
    for each in filter(None, (counts, weights)):
        is_counted &= (each.values > 0) | (False if each.missing is None else each.missing)
    sizes = None if counts is None else np.where((counts.values > 0) & np.isfinite(counts.values), counts.values, 1.0)
    clusters = None
    if cluster := extras.get("cluster"):
        clusters, names = encode(cluster)
        if cluster.missing is not None:  # each such row is a cluster of its own
            clusters = np.where(cluster.missing, len(names) + cluster.missing.cumsum(), clusters)
    classes = labels if is_binary else Column(encode(labels)[0], labels.missing)

    def among(places: Array | slice) -> Dropped:
        own = [None if each is None else each[places] for each in (sizes, weights and weights.values, clusters)]

        def retention(column: Column) -> Retention:
            known = is_counted[places] & (True if column.missing is None else ~column.missing[places])
            others = (None if each is None else each[known] for each in own)
            return Retention.of(column.values[places][known], kept[places][known], *others)

        return Dropped({name: retention(column) for name, column in scores.items()}, retention(classes), is_binary)

    rows.source.retention = among(slice(None))
    if rows.source.kept is not None:
        is_labelled = is_counted if labels.missing is None else is_counted & ~labels.missing
        is_unscored = {
            name: (is_labelled & (False if column.missing is None else column.missing))[~rows.source.kept]
            for name, column in scores.items()
        }
        shares = None
        if factors := [np.nan_to_num(each.values.astype(float)) for each in (counts, weights) if each]:
            with np.errstate(all="ignore"):
                mass = np.prod([each / each.max() for each in factors], axis=0)
                shares = mass[~rows.source.kept] / mass[rows.source.kept].sum()
        rows.source.gaps = Gaps((is_counted & ~kept)[~rows.source.kept], is_unscored, shares)
    if (cautions := () if partial else rows.source.retention.cautions()) or partial or not keys:
        return cautions
    named = np.logical_and.reduce([is_counted, *(~key.missing for key in keys if key.missing is not None)]).nonzero()[0]
    slices = Slices([Key(codes[named], levels) for codes, levels in map(encode, keys)])
    here, gone = (np.bincount(slices.codes, (side if sizes is None else side * sizes)[named]) for side in (kept, ~kept))
    mixed = max(int(np.count_nonzero(here * gone)), 1)
    found = (
        among(named[slices.rows_of(place)]).unlike(mixed, f" in slice {label_of(slices.names[place])!r}")
        for place in could_differ(here, gone, mixed).nonzero()[0].tolist()
    )
    return next(filter(None, found), ())


def one_class(positives: float, negatives: float, dropped: int = 0, weightless: int = 0) -> InputError:
    """The error for data that lacks a class."""
    lacking = "rows" if positives == negatives else "positive rows" if positives == 0 else "negative rows"
    reasons = [(dropped, "with a missing value"), (weightless, "with a weight or count of zero")]
    left_out = listing([f"{plural(count, 'row')} {reason}" for count, reason in reasons if count])
    return InputError(
        f"there are no {lacking} ({positives:,.0f} positive, {negatives:,.0f} negative"
        + (f", leaving out {left_out}" if left_out else "")
        + "). A curve needs both classes: check the labels, the positive class and any filter."
    )


def _read_all(given: list[_Given], data: object) -> tuple[list[object], list[Column], bool]:
    """The inputs themselves, their columns, and whether any has a missing value."""
    if data is not None:
        data = collected(data, [values for _, values, _ in given])
    inputs: list[object] = []
    columns: list[Column] = []
    indexed, has_gaps = None, False
    for role, values, reader in given:
        if type(values) is not np.ndarray:
            values = pick(data, values)
        column = reader(values, role)
        if columns and len(column.values) != len(columns[0].values):
            raise InputError(
                f"{title(inputs[0], 'labels')} has {plural(len(columns[0].values), 'row')} but "
                f"{title(values, role)} has {len(column.values):,}. Their lengths must be equal: one value a row."
            )
        if hasattr(values, "iloc"):
            indexed = indexed or (values, role)
            if not values.index.equals(indexed[0].index):
                raise InputError(
                    f"the pandas indexes of {title(*indexed)} and {title(values, role)} differ, so their rows "
                    "may not belong together. Align them with .reindex(), or pair by position with .to_numpy()."
                )
        has_gaps = has_gaps or column.missing is not None
        inputs.append(values)
        columns.append(column)
    return inputs, columns, has_gaps


def _complete_rows(
    columns: list[Column],
    name_of: Callable[[int], str],
    models: int,
    missing: Missing,
    origin: Origin,
    partial: bool,
) -> tuple[BoolArray, tuple[str, ...]]:
    gaps = {name_of(i): column.missing for i, column in enumerate(columns) if column.missing is not None}
    if missing == "error":
        found = [
            f"{name} has {plural(gap.sum(), 'missing value')} (NaN or empty), the first at "
            f"{origin.locate(int(gap.argmax()))}"
            for name, gap in list(gaps.items())[:4]
        ]
        raise CountsError(
            f"{'; '.join(found)}.\nFill them in, or leave such rows out with {option('missing', 'drop')}."
        )
    kept = ~np.logical_or.reduce([column.missing for column in columns if column.missing is not None])
    left = int(np.count_nonzero(kept))
    where = listing([f"{int(gap.sum()):,} in {name}" for name, gap in gaps.items()])
    if left == 0 and not partial:
        raise InputError(f"no rows are left: every row has a missing value ({where}).")
    note = f"Dropped {len(kept) - left:,} of {plural(len(kept), 'row')} for missing values: {where}."
    if models > 1:
        note += f" The same {plural(left, 'complete row')} serve for every column."
    return kept, (note,)


def _with_extras(rows: Rows, extras: list[tuple[str, str, Column]], kept: BoolArray | None, origin: Origin) -> Rows:
    weight_range, keys = (1.0, 1.0), []
    for role, name, column in extras:
        if role == "cluster":
            rows.cluster = encode(column)[0]
        elif role == "by":
            rows.keys += (Key(*encode(column)),)
            keys.append((rows.keys[-1], column.missing))
        elif not len(column.values):
            setattr(rows, role, np.empty(0))
        else:
            values = column.values if kept is None else np.where(kept, column.values, 1)
            checked, least, greatest = masses.check(values, role.removesuffix("s"), name, origin.locate)
            setattr(rows, role, checked)
            if least == 0:
                kept = checked > 0 if kept is None else kept & (checked > 0)
            if role == "weights":
                weight_range = least, greatest
    if kept is not None:
        places = kept.nonzero()[0]
        rows = rows.map(lambda column: column.take(places))
        rows.source.kept, rows.source.keys_left_out = (
            kept,
            tuple(_left_out(key, missing, ~kept) for key, missing in keys),
        )
    if rows.weights is not None and len(rows.weights):
        if kept is not None:
            weight_range = masses.extremes(rows.weights)
        rows.weights, rows.weight_scale = masses.tame(rows.weights, rows.is_positive, *weight_range)
        if max(rows.weight_scale) > 1:
            _keep_totals_finite(rows)
    return rows


def _left_out(key: Key, missing: BoolArray | None, is_gone: BoolArray) -> Key:
    codes = key.codes[is_gone].astype(np.intp)
    return Key(codes if missing is None else np.where(missing[is_gone], -1, codes), key.levels)


def _keep_totals_finite(rows: Rows) -> None:
    excess = math.ceil(math.log2(max(rows.weight_scale)) + math.log2(sum(rows.observations()))) - 1020
    if excess > 0:
        if math.ldexp(min(rows.weight_scale), -excess) < 1e-300:
            raise InputError("the two classes' weights are more than 600 orders of magnitude apart. Rescale one class.")
        rows.weight_scale = PerClass(*(math.ldexp(each, -excess) for each in rows.weight_scale))
        rows.source.notes += (
            f"The weights add up to more than a float can hold, so counts are in units of 2^{excess}.",
        )
