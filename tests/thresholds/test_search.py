import math
import pickle
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocpr
from rocpr._inference.variance import ScoredSample
from rocpr._results.evaluation import Evaluation
from rocpr._table.counts import Table
from rocpr.measures import MEASURES
from tests.support import EDGE_CASES, assert_matches, binormal, reference_data, references, slow_counts


def _youden(tp, fp, fn, tn):
    return tp / (tp + fn) - fp / (fp + tn)


def _mcc_squared(tp, fp, fn, tn):
    return (tp * tn - fp * fn) * abs(tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


IN_FRACTIONS = {
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "f3": lambda tp, fp, fn, tn: 10 * tp / (10 * tp + fp + 9 * fn),
    "youden": _youden,
    "balanced_accuracy": _youden,
    "mcc": _mcc_squared,
    "chi_square": lambda *counts: abs(_mcc_squared(*counts)),
    "precision": lambda tp, fp, fn, tn: tp / (tp + fp),
    "recall": lambda tp, fp, fn, tn: tp / (tp + fn),
    "error": lambda tp, fp, fn, tn: -fp - fn,
    "g_mean": lambda tp, fp, fn, tn: tp * tn,
    "distance": lambda tp, fp, fn, tn: -((fp / (fp + tn)) ** 2) - (fn / (tp + fn)) ** 2,
    "kappa": lambda tp, fp, fn, tn: (tp * tn - fn * fp) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
}
"""Each rises as its measure gets better."""

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.integers(1, 4)), max_size=14).map(
    lambda rows: [np.array(column) for column in zip((True, 5, 1), (False, 4, 1), *rows, strict=True)]
)
WAYS = st.sampled_from(["plain", "counts", "weights", "tenths", "prevalence", "lower"])


def evaluate(*columns, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rocpr.DataWarning)
        return rocpr.evaluate(*columns, **options)


def every_point(rows, way):
    """An evaluation, and each threshold's counts in fractions, from the strictest."""
    labels, scores, sizes = rows
    options = {
        "counts": {"counts": sizes},
        "weights": {"weights": sizes},
        "tenths": {"weights": sizes / 10},
        "prevalence": {"prevalence": 0.1},
        "lower": {"lower_is_positive": True},
    }.get(way, {})
    masses = [Fraction(int(size), 10 if way == "tenths" else 1) for size in sizes]
    if way in ("plain", "lower", "prevalence"):
        negative = Fraction(9 * int(labels.sum()), int((~labels).sum())) if way == "prevalence" else 1
        masses = [Fraction(1 if label else negative) for label in labels]
    sign, cuts = -1 if way == "lower" else 1, [math.inf, *sorted(set(scores.tolist()), reverse=True)]
    points = {sign * cut: tuple(map(Fraction, slow_counts(labels, scores, cut, masses))) for cut in cuts}
    return evaluate(labels, sign * scores, **options), points


def optima(points, formula):
    values = {}
    for threshold, counts in points.items():
        try:
            values[threshold] = formula(*counts)
        except ZeroDivisionError:
            continue
    return [threshold for threshold, value in values.items() if value == max(values.values())]


@given(ROWS, WAYS)
def test_best_finds_every_optimum_that_exact_fractions_do(chunks, rows, way):
    ev, points = every_point(rows, way)
    for name, formula in IN_FRACTIONS.items():
        choice = ev.best(name)
        assert choice.ties == optima(points, formula), name
        assert (choice.threshold, choice.tied) == (choice.ties[0], len(choice.ties))
        assert choice.counts == pytest.approx(points[choice.threshold])


@given(ROWS, WAYS, st.sampled_from(["1/3", "1/2", "3/5", "2/3", "4/5", "1"]), st.sampled_from(["1/5", "1/2", "1"]))
def test_limits_hold_exactly_or_are_refused(chunks, rows, way, precision, fpr):
    (ev, points), precision, fpr = every_point(rows, way), Fraction(precision), Fraction(fpr)
    allowed = {
        threshold: (tp, fp, fn, tn)
        for threshold, (tp, fp, fn, tn) in points.items()
        if tp + fp and tp >= precision * (tp + fp) and fp <= fpr * (fp + tn)
    }
    limits = {"at_least": {"precision": float(precision)}, "at_most": {"fpr": float(fpr)}}
    if allowed:
        assert ev.best("recall", **limits).ties == optima(allowed, IN_FRACTIONS["recall"])
    else:
        with pytest.raises(rocpr.InputError, match="The nearest is"):
            ev.best("recall", **limits)


@given(ROWS, WAYS, st.lists(st.integers(-3, 6), min_size=4, max_size=4))
def test_cheapest_matches_exact_fractions(chunks, rows, way, tenths):
    ev, points = every_point(rows, way)

    def gain(*counts):
        return -sum(Fraction(price, 10) * count for price, count in zip(tenths, counts, strict=True))

    tp, fp, fn, tn = (price / 10 for price in tenths)
    for fn_cost in (fn, np.full(len(rows[0]), fn)):
        choice = ev.cheapest(tp_benefit=-tp, fp_cost=fp, fn_cost=fn_cost, tn_cost=tn)
        assert choice.ties == optima(points, gain)
        assert choice.cost == pytest.approx(-gain(*points[choice.threshold]), abs=1e-12)


@given(ROWS, WAYS, st.integers(0, 20))
def test_top_takes_as_much_of_the_budget_as_ties_allow(chunks, rows, way, twentieths):
    ev, points = every_point(rows, way)
    budget = Fraction(twentieths, 20) * sum(next(iter(points.values())))
    within = [threshold for threshold, (tp, fp, *_) in points.items() if tp + fp <= budget]
    top = ev.top(share=twentieths / 20)
    assert top.threshold == within[-1] == ev.top(twentieths, per=20).threshold
    flagged, caught = zip(*((float(tp + fp), float(tp)) for tp, fp, *_ in points.values()), strict=True)
    assert (top.at_k.flagged, top.at_k.tp) == pytest.approx((budget, np.interp(float(budget), flagged, caught)))


@pytest.mark.parametrize("name", [name for name, measure in MEASURES.items() if measure.better])
def test_every_measure_is_optimised_in_its_own_direction(chunks, name):
    ev = rocpr.evaluate([1, 1, 0, 1, 0, 1, 0, 0], range(8, 0, -1))  # symmetric, so most measures have ties
    values = ev.table([name])[name].to_numpy()
    extreme = np.nanmax(values) if MEASURES[name].better == "higher" else np.nanmin(values)
    assert ev.best(name).ties == ev.table([name])["threshold"].filter(np.isclose(values, extreme)).to_list()


def test_optima_that_floats_cannot_tell_apart_are_not_ties(chunks):
    n = 10**9  # Youden's J gains 1 / (n - 1) - 1 / n from the first threshold to the second
    ev = rocpr.evaluate([1, 1, 0, 1, 0], [3, 2, 2, 1, 1], counts=[n // 2, 1, 1, n // 2 - 2, n - 1])
    assert ev.at(2).youden == pytest.approx(ev.at(3).youden, abs=2e-16)
    assert ev.best("youden").ties == [2]


def test_a_limit_missed_by_one_row_in_a_trillion_does_not_hold():
    ev = rocpr.evaluate([1, 1, 0, 0], [3, 2, 2, 1], counts=[1, 4 * 10**12 - 2, 10**12, 1])
    assert ev.best("recall", at_least={"precision": 0.8}).threshold == 3


def test_a_long_run_of_exact_ties_is_kept_whole():
    ev = rocpr.evaluate(np.arange(100_000) % 2, np.arange(100_000))
    assert ev.best("youden").ties == list(range(99_999, 0, -2))


@references("best_point_counts", "best_point_thresholds")
def test_best_points_match_the_reference(entry):
    columns, truth, options = reference_data(entry)
    ev = evaluate(truth, columns[entry["score"]], **options)
    ties = ev.best(entry["args"]["method"]).ties[::-1]
    if entry["quantity"] == "best_point_counts":
        assert_matches([[point.tp, point.fp, point.tn, point.fn] for point in map(ev.at, ties)], entry)
    else:
        assert_matches(ties, entry | {"value": [lowest for lowest, _ in entry["value"]]})


@references("sensitivity_at_specificity", "specificity_at_sensitivity")
def test_interpolated_look_ups_match_the_reference(entry):
    columns, truth, options = reference_data(entry)
    ev, name = evaluate(truth, columns[entry["score"]], **options), entry["quantity"].partition("_")[0]
    between, attainable = (ev.look_up(name, at=entry["args"], interpolate=how) for how in (True, False))
    assert_matches(between.value, entry)
    assert (between.interpolated, attainable.interpolated, math.isnan(between.threshold)) == (True, False, True)
    assert ev.at(attainable.threshold)[name] == attainable.value <= between.value + 1e-12


def test_precision_at_a_recall():
    ev = rocpr.evaluate([1, 0, 1, 1, 0], [4, 3, 3, 2, 1])
    assert ev.look_up("precision", at={"recall": 0.5}).value == 0.75
    assert ev.look_up("precision", at={"recall": 0.5}, interpolate=True).value == pytest.approx(1.5 / 2)
    assert ev.look_up("precision", at={"recall": 0.4}, interpolate=True).value == pytest.approx(1.2 / 1.4)


def test_the_tied_youden_edge_case(chunks):
    case = EDGE_CASES["best_threshold_tie"]
    choice = rocpr.evaluate(case["labels"], case["scores"]).best("youden")
    assert choice.ties == case["expect"]["best_thresholds"]
    assert choice.youden == pytest.approx(case["expect"]["youden_j"], abs=1e-15)
    assert "3 thresholds are equally good" in str(choice)


@pytest.mark.parametrize("name", ["float32_threshold_round_trip", "int64_above_2_53", "infinite_scores"])
def test_a_threshold_is_an_observed_score_with_every_digit(name):
    case = EDGE_CASES[name]
    scores = np.array(case["scores"], case.get("score_dtype", float))
    ev = rocpr.evaluate(case["labels"], scores)
    choice = ev.best("f1")
    assert choice.threshold in scores.tolist()
    assert ev.at(choice.threshold).counts == choice.counts


def test_a_choice_can_be_pickled():
    ev = rocpr.evaluate(*binormal(400, shift=3))
    for choice in (ev.best("f2", at_least={"recall": 0.5}, confidence=0.9), ev.cheapest(fp_cost=1), ev.top(3)):
        assert str(pickle.loads(pickle.dumps(choice))) == str(choice)


class FarTable(Table):
    """A table that can only be mapped over, by work that can be sent elsewhere without it."""

    def __init__(self, table):
        self.weighting, self.totals, self._map = table.weighting, table.totals, table.map

    def map(self, work):
        sent = pytest.importorskip("pyspark.cloudpickle").dumps(work)
        return self._map(pickle.loads(sent))

    def __reduce__(self):
        raise AssertionError("the work holds the table")


def test_searches_need_only_passes_over_the_table(chunks):
    labels, scores = binormal(200, shift=3)
    near = rocpr.evaluate(labels, 1 / (1 + np.exp(-scores)), weights=np.where(labels, 1, 1.5))
    far = Evaluation("far", ScoredSample(FarTable(near.count_table), None, "far"), near.classes, near.rows)
    for choose in (
        lambda ev: ev.best("f1", at_most={"fpr": 0.1}),
        lambda ev: ev.best("recall", at_least={"precision": 0.6, "recall": 0.5}, confidence=0.9),
        lambda ev: ev.cheapest(fp_cost=1, fn_cost=3),
        lambda ev: ev.top(20).counts,
        lambda ev: ev.look_up("recall", at={"fpr": 0.1}, interpolate=True).value,
        lambda ev: [ev.cost_curve().y.tolist(), ev.net_benefit().model.tolist(), ev.reliability().rows.tolist()],
    ):
        assert choose(far) == choose(near)
    with pytest.raises(rocpr.InputError, match="needs the rows themselves"):
        far.cheapest(fn_cost=scores)
    with pytest.raises(rocpr.InputError, match="whole table in memory"):
        far.outlook(far.best("f1"))


def test_row_costs_follow_the_rows_as_given(chunks):
    labels, scores, weights = [1, 0, 1, 1, 0, 1, 0], [9, 8, np.nan, 7, 6, 5, 4], [1, 2, 1, 0, 2, 3, 2]
    ev = rocpr.evaluate(labels, scores, weights=weights, missing="drop")
    for last, threshold, cost in ((2, 9, 6), (4, 5, 8)):
        choice = ev.cheapest(fp_cost=2, fn_cost="amount", data={"amount": [50, None, None, 1e6, 7, last, 7]})
        assert (choice.threshold, choice.cost) == (threshold, cost)
        assert (choice.cost_of_flagging_nothing, choice.cost_of_flagging_everything) == (50 + 3 * last, 12)


def test_flagging_nothing_or_everything_can_be_cheapest():
    ev = rocpr.evaluate([0, 1, 1, 0, 0, 0, 1], range(7, 0, -1))
    nothing, everything = ev.cheapest(fp_cost=100, fn_cost=1), ev.cheapest(fp_cost=1, fn_cost=100)
    assert (nothing.threshold, nothing.flagged, everything.threshold, everything.flagged) == (math.inf, 0, 1, 7)
    assert ev.cheapest(fp_cost=1, fn_cost=100, at_most={"flagged": 5}).threshold == 5


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda ev: ev.best("recall", at_least={"precision": 0.9}), r"nearest is 0\.667, at threshold 4"),
        (lambda ev: ev.best("f1", at_least={"recall": 1}, at_most={"fp": 0}), "together with recall at least 1"),
        (lambda ev: ev.best("recall", at_least={"precision": 80}), r"0\.8 for 80%"),
        (lambda ev: ev.best("recall", at_least=0.8), "must map measures"),
        (lambda ev: ev.best("precision", at_most={"flagged": 0}), "undefined at every"),
        (lambda ev: ev.best("flagged"), "which way"),
        (lambda ev: ev.best("error", better="higher"), "worst threshold"),
        (lambda ev: ev.cheapest(), "what the outcomes cost"),
        (lambda ev: ev.cheapest(fp_cost=math.inf), "finite"),
        (lambda ev: ev.cheapest(fp_cost=1e308), "larger units"),
        (lambda ev: ev.cheapest(fn_cost=[1, 2]), "2 values for 6 rows"),
        (lambda ev: ev.cheapest(fn_cost=[1, 1, None, 1, 1, 1]), "first at row 2"),
        (lambda ev: ev.top(0.1), r"share=0\.1"),
        (lambda ev: ev.top(-1), "positive number"),
        (lambda ev: ev.top(share=2), "more than all"),
        (lambda ev: ev.top(1, share=0.5), "give a budget"),
        (lambda ev: ev.look_up("recall", at={"precision": 0.5}, interpolate=True), "precision does not"),
        (lambda ev: ev.look_up("recall", at={}), "one measure"),
    ],
)
def test_a_goal_that_cannot_be_met_is_explained(ask, message):
    with pytest.raises(rocpr.InputError, match=message):
        ask(rocpr.evaluate([0, 1, 1, 0, 0, 0], range(6, 0, -1)))


def test_a_count_is_by_weight_but_means_nothing_at_a_stated_prevalence():
    labels, scores = [1, 0, 1, 0], [4, 3, 2, 1]
    assert [rocpr.evaluate(labels, scores, weights=[1, 20, 1, 20]).top(k).flagged for k in (20, 21, 99)] == [1, 21, 42]
    with pytest.raises(rocpr.InputError, match="per=2000000"):
        rocpr.evaluate(labels, scores, prevalence=0.01).top(2)
