"""Variances, intervals, tests and study sizes against pROC, the FDA's clustered analysis and published figures."""

import numpy as np
import pytest

import rocpr
from tests.support import assert_matches, reference_data, references

pytestmark = pytest.mark.filterwarnings("ignore::rocpr.DataWarning")


def ends(estimate):
    return [estimate.low, estimate.high]


def plain(ev, args):
    return ev.interval("roc_auc", method="delong", level=args.get("level", 0.95))


def unclipped(estimate):
    reach = estimate.value - estimate.low
    return [estimate.low, estimate.value + reach if estimate.high == 1 else estimate.high]


def bootstrap(ev, args, figure="roc_auc", **where):
    return ends(ev.interval(figure, method="bootstrap", resamples=args["resamples"], level=args["level"], **where))


def sides(args):
    return {"alpha": args["alpha"], "alternative": args["alternative"].replace(".", "-")}


ONE_MODEL = {
    "delong_variance": lambda ev, args: plain(ev, args).se ** 2,
    "delong_se": lambda ev, args: plain(ev, args).se,
    "delong_ci": lambda ev, args: ends(plain(ev, args)),
    "clustered_variance": lambda ev, args: plain(ev, args).se ** 2,
    "clustered_ci": lambda ev, args: unclipped(plain(ev, args)),
    "binormal_auc": lambda ev, args: ev.binormal().roc_auc,
    "binormal_coefficients": lambda ev, args: [ev.binormal().intercept, ev.binormal().slope],
    "power_one_curve": lambda ev, args: rocpr.power(
        ev.roc_auc(), positives=ev.positives, negatives=ev.negatives, **sides(args)
    ),
    "bootstrap_ci_roc_auc": bootstrap,
    "bootstrap_ci_partial_auc": lambda ev, args: bootstrap(ev, args, fpr=(1 - args["range"][1], 1 - args["range"][0])),
    "bootstrap_ci_sensitivity_at_specificity": lambda ev, args: bootstrap(
        ev, args, "sensitivity", at={"specificity": args["specificity"]}
    ),
}


def gap(both, args):
    return both.difference(*both, method="delong", level=args.get("level", 0.95))


SEVERAL_MODELS = {
    "auc_difference": lambda both, args: both.difference(*both).value,
    "delong_paired_z": lambda both, args: both.difference(*both).statistic,
    "delong_paired_p": lambda both, args: both.difference(*both).pvalue,
    "delong_paired_ci": lambda both, args: ends(gap(both, args)),
    "delong_covariance": lambda both, args: both.covariance(*both),
    "delong_joint_chi2": lambda both, args: both.joint_test().statistic,
    "delong_joint_p": lambda both, args: both.joint_test().pvalue,
    "clustered_difference_variance": lambda both, args: both.difference(*both).se ** 2,
    "clustered_paired_p": lambda both, args: gap(both, args).pvalue,
    "sample_size_two_curves": lambda both, args: both.sample_size(*both, power=args["power"], **sides(args)),
}

UNPAIRED = {
    "delong_unpaired_statistic": lambda one, other: one.unpaired_difference(other).statistic,
    "delong_unpaired_df": lambda one, other: one.unpaired_difference(other).degrees_of_freedom,
    "delong_unpaired_t_p": lambda one, other: one.unpaired_difference(other).pvalue,
    "delong_unpaired_normal_p": lambda one, other: one.unpaired_difference(other, method="wald").pvalue,
}


@references(*ONE_MODEL)
def test_one_model(entry):
    columns, labels, options = reference_data(entry)
    ev = rocpr.evaluate(labels, columns[entry["score"]], **options)
    assert_matches(ONE_MODEL[entry["quantity"]](ev, entry["args"]), entry)


@references(*SEVERAL_MODELS)
def test_several_models(entry):
    columns, labels, options = reference_data(entry)
    both = rocpr.compare(labels, {name: columns[name] for name in entry["scores"]}, **options)
    assert_matches(SEVERAL_MODELS[entry["quantity"]](both, entry["args"]), entry)


@references(*UNPAIRED)
def test_separate_samples(entry):
    columns, labels, _ = reference_data(entry)
    groups = rocpr.evaluate_groups(labels, columns[entry["score"]], by=columns[entry["args"]["group_column"]])
    assert_matches(UNPAIRED[entry["quantity"]](*(groups[name] for name in entry["args"]["groups"])), entry)


@references("sample_size_one_curve")
def test_sample_size(entry):
    args = entry["args"]
    size = rocpr.sample_size(
        args["auc"], power=args["power"], negatives_per_positive=args["controls_per_case"], **sides(args)
    )
    assert_matches(size, entry)
    assert np.isclose(rocpr.power(args["auc"], **size._asdict(), **sides(args)), args["power"])
