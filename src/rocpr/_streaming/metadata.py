"""What is known of many batches of rows apart from their scores, and whether two such records may be added."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from rocpr._base.errors import CountsError, InputError, option, plural
from rocpr._base.types import UNSCALED, Masses, PerClass
from rocpr._inputs.columns import EXACT_IN_FLOAT
from rocpr._inputs.dropped import Dropped
from rocpr._inputs.labels import REST, Classes, are_alike, choose_classes
from rocpr._inputs.masses import check_share
from rocpr._inputs.options import Missing, RowOptions
from rocpr._inputs.prepare import one_class
from rocpr._inputs.rows import Rows
from rocpr._table.counts import Weighting, added

_LARGEST_EXPONENT = 1019
Labels = PerClass[Hashable]
_UNKNOWN: Labels = PerClass(None, None)
_NO_ROWS = PerClass(0, 0)


@dataclass(frozen=True)
class BatchMetadata:
    """The rules for reading rows, and the rows read by them so far."""

    positive: Hashable = None
    """The positive label, if it was named rather than inferred."""
    lower_is_positive: bool = False
    one_vs_rest: bool = False
    missing: Missing = "error"
    as_typed: bool = False
    """Whether labels came from a file, so that their case and number format do not matter."""

    labels: Labels = _UNKNOWN
    """Each class's label, or None where that is not yet known or, with `one_vs_rest`, not one label."""
    weighted: bool = False
    rows: int = 0
    dropped: int = 0
    weightless: int = 0
    """How many of the `rows` had a weight or count of zero."""
    observations: Masses = _NO_ROWS
    weight_scale: Masses = UNSCALED
    retention: Dropped | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.one_vs_rest and self.positive is None:  # with no class to set apart, there may be only two
            object.__setattr__(self, "one_vs_rest", False)

    def rules(self) -> RowOptions:
        """The options with which to `prepare` a batch."""
        return RowOptions(
            self.positive, missing=self.missing, lower_is_positive=self.lower_is_positive, one_vs_rest=self.one_vs_rest
        )

    def including(self, batch: Rows, labels_name: str = "`labels`") -> "BatchMetadata":
        """These rows, and a batch that was prepared by its `rules`."""
        used = batch.source.used
        own = replace(
            self,
            labels=PerClass(batch.classes[0], None if self.one_vs_rest else batch.classes[1]) if used else _UNKNOWN,
            weighted=batch.weights is not None,
            rows=used,
            dropped=batch.source.dropped,
            weightless=used - len(batch.is_positive),
            observations=batch.observations(),
            weight_scale=batch.weight_scale,
            retention=batch.source.retention,
        )
        return self.plus(own, labels_name)

    def plus(self, other: "BatchMetadata", labels_name: str = "`labels`") -> "BatchMetadata":
        """The record of both sets of rows."""
        for name in ("lower_is_positive", "one_vs_rest"):
            if getattr(self, name) != getattr(other, name):
                raise InputError(f"only some of these rows were counted with {option(name, True)}. Count all alike.")
        if self.rows and other.rows and self.weighted != other.weighted:
            raise InputError(
                "some of these rows have weights and some have none, so their totals mean different things. "
                f"Give {option('weights')} for all of them, if need be weights of 1."
            )
        observations = added(self.observations, other.observations)
        # A class's weight scale follows its largest weight, and means nothing where the class has no rows.
        weight_scale = tuple(
            max((each.weight_scale[side] for each in (self, other) if each.observations[side]), default=1.0)
            for side in (0, 1)
        )
        _check_totals(sum(observations), max(weight_scale))
        return replace(
            self,
            positive=other.positive if self.positive is None else self.positive,
            as_typed=self.as_typed or other.as_typed,
            labels=self._labels_with(other, labels_name),
            weighted=self.weighted if self.rows else other.weighted,
            rows=self.rows + other.rows,
            dropped=self.dropped + other.dropped,
            weightless=self.weightless + other.weightless,
            observations=observations,
            weight_scale=PerClass(*weight_scale),
            retention=other.retention if self.retention is None else self.retention.plus(other.retention),
        )

    def _labels_with(self, other: "BatchMetadata", labels_name: str) -> Labels:
        if self.labels == other.labels and self.positive == other.positive:
            return self.labels
        as_typed = self.as_typed or other.as_typed
        both = self, other

        def same(first: Hashable, second: Hashable) -> bool:
            return bool(first == second or (as_typed and are_alike(first, second)))

        # Those seen in rows come first, since a label that was only named may be spelled in another way.
        seen = [each.labels[0] for each in sorted(both, key=lambda each: not each.observations.positive)]
        positives = [label for label in (*seen, self.positive, other.positive) if label is not None]
        negatives = [each.labels[1] for each in both if each.labels[1] is not None]
        if differing := [label for label in positives if not same(label, positives[0])]:
            raise _other_positive(positives[0], repr(differing[0]))
        if positives and any(same(label, positives[0]) for label in negatives):
            raise _other_positive(positives[0], "the other label")
        sizes = dict.fromkeys(positives[:1], self.observations.positive + other.observations.positive)
        for each in both:
            if each.labels[1] is not None:
                label = negatives[0] if same(each.labels[1], negatives[0]) else each.labels[1]
                sizes[label] = sizes.get(label, 0) + each.observations.negative
        named = None if self.positive is None and other.positive is None else positives[0]
        if len({type(label) is bool for label in sizes}) > 1:  # beside numbers, booleans are 0 and 1
            sizes = {int(label) if type(label) is bool else label: rows for label, rows in sizes.items()}
        choose_classes(sizes, labels_name, named, self.one_vs_rest, as_typed, partial=True)
        return PerClass(next(iter(positives), None), next(iter(negatives), None))

    @property
    def classes(self) -> Classes:
        return Classes(self.labels[0], REST if self.one_vs_rest else self.labels[1])

    def weighting(self, prevalence: float | None = None) -> Weighting:
        """What the finished table's masses stand for. By now there must be rows of both classes."""
        if not all(self.observations):
            raise one_class(self.observations.positive, self.observations.negative, self.dropped, self.weightless)
        if prevalence is not None:
            prevalence = check_share(prevalence, "prevalence", 0.002)
        return self.partial_weighting(prevalence)

    def partial_weighting(self, prevalence: float | None = None) -> Weighting:
        """What the masses so far stand for, although they may lack a class."""
        return Weighting(self.observations, self.weighted, self.weight_scale, prevalence, self.lower_is_positive)

    def notes(self) -> tuple[str, ...]:
        given = plural(self.rows + self.dropped, "row")
        if not self.dropped:
            return ()
        cautions = () if self.retention is None else self.retention.cautions()
        return f"Dropped {self.dropped:,} of {given} for missing values.", *cautions


def of_one_batch(error: InputError) -> InputError:
    """An error from `prepare`, saying that any numbers of rows in it are not those of the whole."""
    said = f"{error}\nThese numbers are from one batch of the rows."
    return InputError(said) if isinstance(error, CountsError) else error


def _other_positive(first: Hashable, second: str) -> InputError:
    return InputError(
        f"the positive class is {first!r} in some of these rows and {second} in others. "
        f"Count them all with the same labels and the same {option('positive')}."
    )


def _check_totals(observations: int, weight_scale: float) -> None:
    if observations >= EXACT_IN_FLOAT:
        raise InputError(f"the counts add up to 2^53 or more, past which they are not exact. Use {option('weights')}.")
    if weight_scale > 1 and math.log2(weight_scale) + math.log2(observations) > _LARGEST_EXPONENT:
        raise InputError("the weights add up to about the most that a float can hold. Divide them all by one number.")
