"""Every route by which scores are put in order, against a dictionary and exact fractions."""

from collections import defaultdict
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import rocpr
from rocpr._kernels import compiled, hashing, job, ordering, threads
from tests.support import slow_average_precision, slow_roc_auc

pytestmark = pytest.mark.filterwarnings("ignore::rocpr.DataWarning")

DTYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


@pytest.fixture(params=["numpy", "in-cache", "halves", "buckets", "hashed", "rare"])
def route(request, monkeypatch):
    """Send even a few rows down one route, in several chunks and buckets."""
    monkeypatch.setattr(ordering, "_kernels", None if request.param == "numpy" else compiled)
    monkeypatch.setattr(ordering, "WORTH_LOADING", float("inf"))
    if request.param == "halves":
        monkeypatch.setattr(compiled, "WORTH_TWO_THREADS", 0)
        monkeypatch.setattr(compiled, "FEWEST_FOR_RARE", 0)
        monkeypatch.setattr(threads, "_chosen", 2)
    if request.param == "rare":
        monkeypatch.setattr(compiled, "RARE", 1)
        monkeypatch.setattr(compiled, "FEWEST_FOR_RARE", 0)
    if request.param in ("buckets", "hashed", "rare"):
        monkeypatch.setattr(job, "FITS_IN_CACHE", 0)
        monkeypatch.setattr(job, "BUCKET_ROWS", 4)
        monkeypatch.setattr(job, "CHUNK_ROWS", 7)
        monkeypatch.setattr(compiled, "TASK_ROWS", 7)
        monkeypatch.setattr(compiled, "MOST_SEEN_ONCE", 1 if request.param == "hashed" else -1)


@st.composite
def samples(draw):
    """Labels of both classes, scores of any type with heavy ties and extreme values, and whole weights."""
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    special = [limits.min, limits.max, 0, 1] + ([np.inf, -np.inf, -0.0] if dtype.kind == "f" else [limits.max - 1])
    value = arrays.from_dtype(dtype, **({"allow_nan": False} if dtype.kind == "f" else {})) | st.sampled_from(special)
    pool = draw(st.lists(value, min_size=1, max_size=12))
    rows = draw(st.lists(st.tuples(st.booleans(), st.sampled_from(pool), st.integers(1, 4)), min_size=2, max_size=40))
    labels, scores, weights = zip(*rows, strict=True)
    return (
        np.array([True, False, *labels[2:]]),
        np.array([dtype.type(each) for each in scores]),
        np.array(weights, float),
    )


def by_dictionary(labels, scores, weights):
    cells = defaultdict(lambda: [0.0] * 4)
    for label, score, weight in zip(labels, scores.tolist(), weights, strict=True):
        cells[score][not label] += weight
        cells[score][2 + (not label)] += weight**2
    return sorted(cells.items(), reverse=True)


def listed(cells):
    return list(zip(cells.scores.tolist(), cells.sums.T.tolist(), strict=True))


@given(samples(), st.booleans(), st.booleans())
def test_cells_are_those_of_a_dictionary(route, sample, weighted, lower):
    labels, scores, weights = sample
    cells = ordering.tabulate(scores, labels, weights if weighted else None, lower)
    expected = by_dictionary(labels, scores, weights if weighted else np.ones(len(labels)))
    assert cells.scores.dtype == scores.dtype
    assert listed(cells)[:: -1 if lower else 1] == [(score, sums[: 4 if weighted else 2]) for score, sums in expected]


@given(samples(), st.booleans())
def test_ranks_lead_back_to_the_scores(route, sample, lower):
    scores = sample[1]
    distinct, places = ordering.rank(scores, lower)
    assert distinct.tolist() == sorted(set(scores.tolist()), reverse=not lower)
    assert distinct[places].tolist() == scores.tolist()


@given(samples(), st.booleans())
def test_areas_are_those_of_brute_force(route, sample, weighted):
    labels, scores, weights = sample
    weights = weights if weighted else None
    ev = rocpr.evaluate(labels, scores, weights=weights)
    assert (
        rocpr.roc_auc(labels, scores, weights=weights) == ev.roc_auc() == float(slow_roc_auc(labels, scores, weights))
    )
    assert rocpr.average_precision(labels, scores, weights=weights) == ev.average_precision()
    assert ev.average_precision() == pytest.approx(float(slow_average_precision(labels, scores, weights)), abs=1e-15)


def areas(labels, scores, **options):
    return rocpr.roc_auc(labels, scores, **options), rocpr.average_precision(labels, scores, **options)


@given(samples(), st.randoms(use_true_random=False))
def test_row_order_repetition_and_monotone_transforms_change_nothing(route, sample, random):
    labels, scores, counts = sample
    expected = areas(labels, scores, counts=counts)
    shuffled = random.sample(range(len(labels)), len(labels))
    ranks = np.unique(scores, return_inverse=True)[1]
    assert areas(labels[shuffled], scores[shuffled], counts=counts[shuffled]) == expected
    assert areas(labels.repeat(counts.astype(int)), scores.repeat(counts.astype(int))) == expected
    assert areas(labels, np.exp(ranks), counts=counts) == expected
    assert areas(labels, -ranks, counts=counts, lower_is_positive=True) == expected


@given(samples(), st.booleans())
def test_tables_add(route, sample, weighted):
    labels, scores, weights = sample

    def table(labels, scores, weights):
        return rocpr.evaluate(labels, scores, weights=weights if weighted else None).count_table

    other = labels, scores[::-1], weights
    together = table(*(np.concatenate(pair) for pair in zip(sample, other, strict=True)))
    added = ordering.merge([table(*sample).cells, table(*other).cells], lower_is_positive=False)
    assert listed(added) == listed(together.cells)


SHAPES = {
    "usual": lambda z: 1 / (1 + np.exp(-z)),
    "both-signs": lambda z: z,
    "float32": lambda z: z.astype("f4"),
    "sorted": np.sort,
    "reversed": lambda z: np.sort(z)[::-1],
    "all-equal": np.zeros_like,
    "rounded": lambda z: z.round(2),
    "ties-of-ten": lambda z: z[np.arange(len(z)) % (len(z) // 10)],
    "too-many-to-hash": lambda z: np.where(np.arange(len(z)) % 2, z, 0.5),
    "piled-at-the-ends": lambda z: 1 / (1 + np.exp(-40 * z)),
    "clipped": lambda z: z.clip(0, 1),
    "close-with-an-outlier": lambda z: np.append(1e9, 0.5 + 1e-10 * z[1:]),
    "600-orders": lambda z: np.sign(z) * 10 ** (z.clip(-3, 3) * 100),
    "neighbouring-integers": lambda z: 2**62 + (z * 1e4).astype("i8"),
    "whole-range-of-uint64": lambda z: z.view("u8") * np.uint64(0x9E3779B97F4A7C15),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [30_000, 70_001, 410_000])
def test_kernels_agree_with_numpy_on_every_shape_of_scores(shape, rows, monkeypatch):
    generator = np.random.default_rng(rows)
    labels, weights = generator.random(rows) < 0.2, generator.integers(1, 5, rows).astype(float)
    scores = SHAPES[shape](generator.normal(size=rows) + labels)
    before = scores.copy()
    monkeypatch.setattr(ordering, "WORTH_LOADING", float("inf"))
    monkeypatch.setattr(hashing, "MOST_VALUES", 2000)
    found = []
    for kernels in (None, compiled):
        monkeypatch.setattr(ordering, "_kernels", kernels)
        rare = labels & (np.arange(rows) % 9 == 0)
        tables = [areas(rare, scores), areas(rare, scores, weights=weights)]
        tables += [column for each in (None, weights) for column in ordering.tabulate(scores, labels, each, False)]
        found.append(
            [*tables, *ordering.rank(scores, False), areas(labels, scores), areas(labels, scores, weights=weights)]
        )
    for plain, fast in zip(*found, strict=True):
        np.testing.assert_array_equal(fast, plain, strict=True)
    np.testing.assert_array_equal(scores, before)


@pytest.mark.parametrize("whole", [True, False])
def test_running_sums_have_the_digits_of_a_plain_loop(route, whole):
    values = np.random.default_rng(0).random(3000) * 9
    values = values.round() if whole else values
    assert ordering.running_sums(values, 0.5).tolist() == [each + 0.5 for each in accumulate(values.tolist())]
    assert ordering.running_sums(values, 0.0, backwards=True).tolist() == list(accumulate(values[::-1].tolist()))[::-1]


def test_long_doubles_keep_their_extra_digits(route):
    scores = 1 + np.finfo(np.longdouble).eps * np.arange(4, dtype=np.longdouble)
    assert rocpr.roc_auc([0, 1, 0, 1], scores) == 0.75
