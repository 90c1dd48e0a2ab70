import copy
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocpr
from rocpr import Accumulator, InputError
from rocpr._streaming import memory_store as stores
from tests.streaming.same import assert_same, datasets, ignores_doubts
from tests.support import binormal


def counted(labels, scores, weights=None, **options):
    accumulator = Accumulator(**options)
    accumulator.update(labels, scores, weights=weights)
    return accumulator


@ignores_doubts
@given(datasets(), st.booleans(), st.sampled_from([None, 0.01]), st.data())
def test_any_split_into_batches_and_accumulators_gives_the_in_memory_answer(monkeypatch, rows, lower, rate, data):
    monkeypatch.setattr(stores, "FEWEST_CELLS", data.draw(st.sampled_from([1, 1000])))
    monkeypatch.setattr(stores, "MOST_LOOSE_PARTS", 3)
    labels, scores, masses = rows
    accumulators = [Accumulator(lower_is_positive=lower) for _ in range(3)]
    for batch in np.split(np.arange(len(labels)), sorted(data.draw(st.lists(st.integers(0, len(labels)))))):
        extras = {name: values[batch] for name, values in masses.items()}
        accumulators[data.draw(st.integers(0, 2))].update(labels[batch], scores[batch], **extras)
    whole = pickle.loads(pickle.dumps(sum(accumulators)))
    expected = rocpr.evaluate(labels, scores, lower_is_positive=lower, prevalence=rate, **masses)
    assert_same(whole.evaluate(prevalence=rate), expected)


def test_the_work_stays_near_linear_with_tiny_batches(monkeypatch):
    merged, merge = [], stores.merge
    monkeypatch.setattr(stores, "FEWEST_CELLS", 8)
    monkeypatch.setattr(stores, "merge", lambda *given: merged.extend(len(t.scores) for t in given[0]) or merge(*given))
    labels, scores = binormal(3000)
    updated, added = Accumulator(), Accumulator()
    for row in range(len(labels)):
        updated.update(labels[row : row + 1], scores[row : row + 1])
        added = counted(labels[row : row + 1], scores[row : row + 1]) + added
    assert sum(merged) < 2 * 4 * len(labels)
    assert_same(added.evaluate(), updated.evaluate())


def test_tied_scores_take_no_more_room_as_rows_come():
    labels, scores = binormal(1000)
    accumulator = Accumulator()
    for _ in range(600):
        accumulator.update(labels, scores.round(2))
    assert len(pickle.dumps(accumulator)) < 2 * 24 * stores.FEWEST_CELLS


def test_results_sums_and_copies_do_not_change_afterwards():
    labels, scores = binormal(50)
    expected = rocpr.evaluate(labels, scores)
    accumulator = counted(labels, scores)
    result, others = accumulator.evaluate(), [copy.copy(accumulator), accumulator + Accumulator(), sum([accumulator])]
    scores[:] = 0
    accumulator.update(labels, scores)
    for ev in (result, *(other.evaluate() for other in others)):
        assert_same(ev, expected)


@pytest.mark.parametrize(
    ("options", "batches", "classes"),
    [
        ({}, [[], [0], [1], []], (1, 0)),
        ({}, [[-1], [1]], (1, -1)),
        ({}, [[1], [-1]], (1, -1)),
        ({}, [[], ["no"], ["yes"]], ("yes", "no")),
        ({}, [[False], [1.0]], (True, False)),
        ({"positive": "bad"}, [["good"], ["bad"]], ("bad", "good")),
        ({"positive": 0}, [[1], [0]], (0, 1)),
        ({"positive": "c", "one_vs_rest": True}, [["a"], ["b"], ["c", "d"]], ("c", "the rest")),
    ],
)
@ignores_doubts
def test_classes_may_arrive_one_at_a_time(options, batches, classes):
    accumulator = Accumulator(**options)
    for labels in batches:
        accumulator.update(labels, np.arange(len(labels)))
    assert accumulator.evaluate().classes == classes


@pytest.mark.parametrize(
    ("options", "first", "second", "message"),
    [
        ({}, [0, 1], [-1], "more than two label values"),
        ({"one_vs_rest": True}, [0, 1], [-1], "more than two label values"),
        ({}, [0, 1], [2], "Name the positive class"),
        ({}, [0, 1], ["yes"], "positive class is 1 in some of these rows and 'yes'"),
        ({}, ["no"], [1], "either could be the event"),
        ({"positive": "bad"}, ["good"], ["god"], "more than two label values"),
    ],
)
def test_a_later_batch_with_other_labels_is_refused_and_changes_nothing(options, first, second, message):
    accumulator = counted(first, np.arange(len(first)), **options)
    before = pickle.dumps(accumulator)
    with pytest.raises(InputError, match=message):
        accumulator.update(second, [0.5])
    assert pickle.dumps(accumulator) == before


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: counted([0, 1], [1, 2], positive=0), "positive class is 1"),
        (lambda: Accumulator(positive=0), "positive class is 1"),
        (lambda: counted([0, 1], [1, 2], weights=[1, 2]), "some have none"),
        (lambda: counted([0, 1], [1, 2], lower_is_positive=True), "lower_is_positive"),
        (lambda: counted([0, 1], [1, 2], positive=1, one_vs_rest=True), "one_vs_rest"),
    ],
)
def test_counts_that_mean_different_things_do_not_add(other, message):
    with pytest.raises(InputError, match=message):
        counted([0, 1], [1, 2]) + other()


def test_one_label_cannot_be_both_classes():
    with pytest.raises(InputError, match="positive class"):
        counted([0.0, None], [1, 2], missing="drop") + counted([0], [1], positive=0)


@pytest.mark.parametrize(
    "batches",
    [
        [np.array([0.1, 0.5], np.float32), np.array([0.1, 0.5])],
        [np.array([2**24 + 1, 3], np.int32), np.array([2**24, 0.5], np.float32)],
        [np.array([2**63 - 1, 2**63 - 2]), np.array([2**63, 2**63 + 1], np.uint64)],
        [np.array([-1, 2**62 + 1]), np.array([2**62, 7], np.uint64)],
    ],
)
@ignores_doubts
def test_scores_of_different_types_stay_exact(batches):
    ev = sum(counted([0, 1], scores) for scores in batches).evaluate()
    expected = sorted({score for scores in batches for score in scores.tolist()}, reverse=True)
    assert ev.roc().thresholds[1:].tolist() == expected


@pytest.mark.parametrize("later", [np.array([0.5]), np.array([2**63], np.uint64)])
def test_scores_that_no_one_type_holds_are_refused(later):
    accumulator = counted([0, 1], np.array([-1, 2**53 + 1]))
    with pytest.raises(InputError, match="no one type holds them all"):
        accumulator.update([1], later)
    assert accumulator.rows == 2


def test_missing_rows_are_counted_over_all_batches():
    accumulator = Accumulator(missing="drop")
    for labels, scores in [([0, None], [0.1, 0.2]), ([1], [np.nan]), ([1, 1], [0.8, np.nan])]:
        accumulator.update(labels, scores)
    ev = accumulator.evaluate()
    assert (ev.rows, ev.dropped, ev.notes) == (2, 3, ("Dropped 3 of 5 rows for missing values.",))
    with pytest.raises(InputError, match="row 1 of this batch"):
        counted([0, 1], [0.1, np.nan])


def test_a_result_needs_both_classes_and_says_what_was_left_out():
    with pytest.raises(InputError, match="no rows"):
        Accumulator().evaluate()
    with pytest.raises(InputError, match=r"no positive rows .* 1 row with a weight or count of zero"):
        counted([0, 1], [0.1, 0.2], weights=[1, 0]).evaluate()


def test_totals_past_what_a_float_holds_are_refused():
    with pytest.raises(InputError, match="Divide them all"):
        counted([0, 1], [1, 2], weights=[1e308, 1e308])
    accumulator = Accumulator()
    accumulator.update([1], [1], counts=[2**52])
    with pytest.raises(InputError, match=r"2\^53"):
        accumulator + accumulator


@pytest.mark.parametrize("options", [{"missing": "skip"}, {"approximate": "big"}])
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Accumulator(**options)


def test_columns_may_be_named_and_give_the_model_its_name():
    accumulator = Accumulator()
    accumulator.update("y", "risk", data=pl.DataFrame({"y": [0, 1], "risk": [0.2, 0.7]}))
    assert accumulator.evaluate().name == "risk"
    assert repr(accumulator) == "<Accumulator 'risk': 2 rows, exact>"
