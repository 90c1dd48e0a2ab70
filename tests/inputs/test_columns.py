"""Whatever holds the data, the answer is the same."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocpr
from rocpr._inputs.prepare import prepare

LABELS, SCORES, AREA = [0, 1, 0, 0, 1, 1, 0, 1], [12, 34, 46, 21, 58, 93, 71, 82], 13 / 16


class Tensor:
    """The part of a PyTorch tensor that matters here: it must be detached before NumPy may read it."""

    def __init__(self, values, attached=True):
        self.values, self.attached, self.dtype = np.array(values, "f4"), attached, "torch.float32"

    def detach(self):
        return Tensor(self.values, attached=False)

    def cpu(self):
        return self

    def __array__(self, dtype=None, copy=None):
        assert not self.attached
        return self.values


def read_only(values):
    return np.frombuffer(np.array(values, float).tobytes())


HOLDERS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "objects": lambda values: np.array(values, object),
    "decimals": lambda values: [Decimal(each) for each in values],
    "fractions": lambda values: [Fraction(each) for each in values],
    "strided": lambda values: np.repeat(values, 3)[::3],
    "backwards": lambda values: np.array(values[::-1])[::-1],
    "read-only": read_only,
    "byte-swapped": lambda values: np.array(values, ">f8"),
    "masked": lambda values: np.ma.array(values, mask=False),
    "column-vector": lambda values: np.array(values)[:, None],
    "half": lambda values: np.array(values, "f2"),
    "tensor": Tensor,
    "pandas": pd.Series,
    "pandas-index": pd.Index,
    "pandas-frame": lambda values: pd.DataFrame({"x": values}),
    "pandas-nullable": lambda values: pd.Series(values, dtype="Int64"),
    "pandas-arrow": lambda values: pd.Series(values, dtype="float64[pyarrow]"),
    "pandas-categorical": lambda values: pd.Series(pd.Categorical(values, sorted(set(values), reverse=True))),
    "pandas-sparse": lambda values: pd.Series(values, dtype="Sparse[int]"),
    "polars": pl.Series,
    "polars-frame": lambda values: pl.DataFrame({"x": values}),
    "polars-decimal": lambda values: pl.Series(values).cast(pl.Decimal(10, 2)),
    "arrow": pa.array,
    "arrow-chunks": lambda values: pa.chunked_array([values[:3], values[3:]]),
    "arrow-dictionary": lambda values: pa.array(values).dictionary_encode(),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_any_holder_of_numbers_gives_the_same_area(hold):
    assert rocpr.roc_auc(hold(LABELS), hold(SCORES), weights=hold([2] * 8)) == AREA


TEXT_HOLDERS = [
    list,
    np.array,
    lambda values: np.array(values, np.dtypes.StringDType()),
    pd.Series,
    pd.Categorical,
    lambda values: pd.Series(values, dtype=object),
    pl.Series,
    lambda values: pl.Series(values, dtype=pl.Categorical),
    lambda values: pl.Series(values, dtype=pl.Enum(["unused", "no", "yes"])),
    pa.array,
    lambda values: pa.array(values).dictionary_encode(),
]


@pytest.mark.parametrize("hold", TEXT_HOLDERS)
def test_any_holder_of_text_labels_gives_the_same_area(hold):
    ev = rocpr.evaluate(hold(["yes" if label else "no" for label in LABELS]), SCORES)
    assert (ev.roc_auc(), ev.positive_label) == (AREA, "yes")


@pytest.mark.parametrize("hold", TEXT_HOLDERS)
def test_text_is_never_taken_for_scores(hold):
    with pytest.raises(rocpr.InputError, match="holds text"):
        rocpr.roc_auc([0, 1], hold(["no", "yes"]))


FRAMES = [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]


@pytest.mark.parametrize("frame", FRAMES)
def test_columns_of_any_frame_go_by_name(frame):
    data = frame({"y": LABELS, "score": SCORES, "w": [1] * 8})
    ev = rocpr.evaluate("y", "score", weights="w", data=data)
    assert (ev.name, ev.roc_auc()) == ("score", AREA)
    with pytest.raises(rocpr.InputError, match=r"no column 'scroe'. Did you mean 'score'"):
        rocpr.evaluate("y", "scroe", data=data)


WITH_GAPS = {
    "none": lambda values: [None, *values],
    "nan": lambda values: np.array([np.nan, *values]),
    "masked": lambda values: np.ma.array([1, *values], mask=[True] + [False] * len(values)),
    "masked-listed": lambda values: list(np.ma.array([1, *values], mask=[True] + [False] * len(values))),
    "pandas": lambda values: pd.Series([None, *values], dtype="Int64"),
    "pandas-object": lambda values: pd.Series([pd.NA, *values], dtype=object),
    "pandas-categorical": lambda values: pd.Categorical([None, *values]),
    "polars": lambda values: pl.Series([None, *values]),
    "polars-nan": lambda values: pl.Series([np.nan, *map(float, values)]),
    "arrow": lambda values: pa.array([None, *values]),
}


@pytest.mark.parametrize("role", ["labels", "scores", "weights", "counts", "cluster"])
@pytest.mark.parametrize("hold", WITH_GAPS.values(), ids=WITH_GAPS)
def test_a_missing_value_in_any_column_is_refused_or_dropped(hold, role):
    whole = {"labels": LABELS, "scores": SCORES, "weights": [3] * 8, "counts": [2] * 8, "cluster": list(range(8))}
    given = {name: hold(values) if name == role else [1, *values] for name, values in whole.items()}
    with pytest.raises(rocpr.InputError, match=f"`{role}` has 1 missing value.*row 0 "):
        rocpr.evaluate(**given)
    ev = rocpr.evaluate(**given, missing="drop")
    assert (ev.roc_auc(), ev.rows, ev.dropped, ev.positives) == (AREA, 8, 1, 24)
    assert "Dropped 1 of 9 rows" in str(ev)


@pytest.mark.parametrize("rows", [100, 5_000, 600_000])
def test_one_nan_is_found_in_a_column_of_any_length(rows):
    scores = np.arange(float(rows))
    scores[-2] = np.nan
    with pytest.raises(rocpr.InputError, match=f"row {rows - 2} "):
        rocpr.roc_auc(scores % 2 == 0, scores)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
@pytest.mark.parametrize("hold", [lambda values: values, np.ndarray.tolist, pd.array, pl.Series, pa.array])
def test_the_extremes_of_every_integer_type_stay_apart(dtype, hold):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ev = rocpr.evaluate([0, 1, 0, 1], hold(np.array([low, low + 1, high - 1, high], dtype)))
    assert ev.roc_auc() == 0.75
    assert ev.roc().thresholds[1:].tolist() == [high, high - 1, low + 1, low]
    assert (ev.at(high).flagged, ev.at(high - 1).flagged, ev.at(high + 1).flagged) == (1, 2, 0)


@pytest.mark.parametrize("hold", [list, lambda values: pd.array(values, "Int64"), pl.Series, pa.array])
def test_large_integers_beside_a_missing_value_do_not_pass_through_floats(hold):
    scores = hold([None, *(2**60 + k for k in range(4))])
    assert rocpr.evaluate([0, 0, 1, 0, 1], scores, missing="drop").roc_auc() == 0.75


@pytest.mark.parametrize("scores", [[0.5, 2**60, 2**60 + 1], [-1, 2**63, 2**63 + 1], [1, 2, 10**400]])
def test_numbers_that_no_type_keeps_apart_are_refused(scores):
    with pytest.raises(rocpr.InputError, match="no one 64-bit type"):
        rocpr.roc_auc([0, 0, 1], scores)


def test_ties_are_exact_equality():
    assert rocpr.roc_auc([0, 1], [-0.0, 0.0]) == rocpr.roc_auc([0, 1], [np.inf, np.inf]) == 0.5
    assert rocpr.roc_auc([0, 1], [0.3, np.nextafter(0.3, 1)]) == 1


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([0.5], "lengths must be equal"),
        (0.5, "must be a list"),
        ({1, 2, 3}, "must be a list"),
        ("p", "Pass the frame"),
        (np.ones((1, 3)), "one value a row"),
        ([[1], [2, 3], [4]], "differ in length"),
        ([1j, 2j, 3j], "complex"),
        (np.arange(3).astype("datetime64[ns]"), "real numbers"),
        (np.arange(3).astype("timedelta64[s]"), "real numbers"),
    ],
)
def test_what_is_not_a_column_of_scores_is_refused(scores, message):
    with pytest.raises(rocpr.InputError, match=message):
        rocpr.roc_auc([0, 1, 1], scores)


@pytest.mark.parametrize("hold", [np.asarray, lambda values: pd.Series(values, copy=False), pl.Series, pa.array])
def test_clean_scores_are_not_copied(hold):
    scores = np.array(SCORES, float)
    assert np.shares_memory(prepare(LABELS, {"s": hold(scores)}).scores["s"], scores)


def test_changing_the_arrays_afterwards_changes_no_result():
    labels, scores, cluster = np.array(LABELS, bool), np.array(SCORES, float), np.arange(8) // 2
    expected = rocpr.evaluate(labels, scores, cluster=cluster).interval()
    ev = rocpr.evaluate(labels, scores[:], cluster=cluster)
    labels[:], scores[:], cluster[:] = True, 0, 0
    assert ev.interval() == expected
