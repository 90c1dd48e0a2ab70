"""Areas, hulls and measures against the values that R's packages give."""

import numpy as np
import pytest

import rocpr
from tests.support import assert_matches, needs_reference, reference_columns, reference_data, references

pytestmark = pytest.mark.filterwarnings("ignore::rocpr.DataWarning")


def partial(ev, args, standardize):
    low, high = args["range"]
    limits = {"fpr": (1 - high, 1 - low)} if args["focus"] == "specificity" else {"tpr": (low, high)}
    return ev.roc_auc(**limits, standardize=standardize)


def area_under(curve):
    return rocpr.area(curve.x, curve.y)


QUANTITIES = {
    "roc_auc": lambda ev, args: ev.roc_auc(),
    "average_precision": lambda ev, args: ev.average_precision(),
    "pr_auc_integral": lambda ev, args: ev.pr_auc("integral"),
    "pr_auc_davis_goadrich": lambda ev, args: ev.pr_auc("davis-goadrich"),
    "pr_auc_trapezoid_from_0_1": lambda ev, args: ev.pr_auc("trapezoid"),
    "pr_auc_trapezoid_drop_first": lambda ev, args: area_under(ev.pr()),
    "roc_hull_points": lambda ev, args: np.column_stack([ev.curve("hull").x, ev.curve("hull").y]),
    "roc_hull_auc": lambda ev, args: area_under(ev.curve("hull")),
    "partial_auc": lambda ev, args: partial(ev, args, False),
    "partial_auc_mcclish": lambda ev, args: partial(ev, args, True),
    "sensitivity_at_specificity": lambda ev, args: ev.value("sensitivity", at=args),
    "specificity_at_sensitivity": lambda ev, args: ev.value("specificity", at=args),
    "mxe": lambda ev, args: ev.log_loss(),
    "rmse": lambda ev, args: ev.brier() ** 0.5,
}


def evaluated(entry):
    columns, labels, options = reference_data(entry)
    return rocpr.evaluate(labels, columns[entry["score"]], **options)


@references(*QUANTITIES)
def test_value_matches(entry):
    assert_matches(QUANTITIES[entry["quantity"]](evaluated(entry), entry["args"]), entry)


@references(*QUANTITIES)
def test_value_matches_when_the_table_is_cut_into_chunks(entry, monkeypatch):
    monkeypatch.setattr("rocpr._table.counts.CHUNK_CELLS", 3 if entry["file"] != "hpc_cv.csv" else 100)
    assert_matches(QUANTITIES[entry["quantity"]](evaluated(entry), entry["args"]), entry)


@references("roc_auc", "average_precision")
def test_functions_match(entry):
    columns, labels, options = reference_data(entry)
    assert_matches(getattr(rocpr, entry["quantity"])(labels, columns[entry["score"]], **options), entry)


@references("rocr_prbe")
def test_break_even_matches(entry):
    ev = evaluated(entry)
    cutoff, value = entry["value"][-1]
    assert [ev.break_even(), ev.at(cutoff).precision, ev.at(cutoff).recall] == pytest.approx([value] * 3, abs=1e-10)


@needs_reference
def test_counts_give_the_area_of_the_rows_that_they_stand_for():
    rows, counted = reference_columns("hanley_mcneil_1982.csv"), reference_columns("hanley_mcneil_1982_counts.csv")
    assert rocpr.roc_auc("abnormal", "rating", counts="count", data=counted) == rocpr.roc_auc(
        "abnormal", "rating", data=rows
    )


@needs_reference
def test_every_measure_matches_rocr_at_every_cutoff(chunks):
    ev = rocpr.evaluate("label", "score", data=reference_columns("rocr_simple.csv"))
    ours = {name: column.to_numpy() for name, column in ev.table().to_dict().items()}
    theirs = {name: column.copy() for name, column in reference_columns("rocr_simple_measures.csv").items()}
    for name, ends in {"mi": [0, -1], "f": [0], "f_alpha_0.2": [0]}.items():
        assert np.isnan(theirs[name][ends]).all()
        theirs[name][ends] = 0  # ROCR leaves these undefined, but their formulas give 0
    ours |= {
        "f2": ev.table(["f2"])["f2"].to_numpy(),
        "not_flagged": 1 - ours["share_flagged"],
        "sar": (ours["accuracy"] + ev.roc_auc() + 1 - ev.brier() ** 0.5) / 3,
        "cost": (ours["fp"] + 5 * ours["fn"]) / ev.rows,
    }
    names = {
        "threshold": "cutoff",
        **{name: name for name in ("tp", "fp", "tn", "fn", "npv", "lift", "sar")},
        "accuracy": "acc",
        "error": "err cost",
        "fpr": "fpr fall",
        "recall": "tpr rec sens",
        "fnr": "fnr miss",
        "specificity": "tnr spec",
        "precision": "ppv prec",
        "fdr": "pcfall",
        "false_omission_rate": "pcmiss",
        "share_flagged": "rpp",
        "not_flagged": "rnp",
        "mcc": "phi mat",
        "mutual_information": "mi",
        "chi_square": "chisq",
        "odds_ratio": "odds",
        "f1": "f",
        "f2": "f_alpha_0.2",
        "cost": "cost_fp1_fn5",
    }
    for name, columns in names.items():
        for column in columns.split():
            np.testing.assert_allclose(ours[name], theirs.pop(column), rtol=0, atol=1e-10, err_msg=column)
    assert not theirs


@needs_reference
def test_hull_matches_rocr():
    hull = rocpr.evaluate("label", "score", data=reference_columns("rocr_simple.csv")).curve("hull")
    np.testing.assert_allclose([hull.x, hull.y], list(reference_columns("rocr_simple_hull.csv").values()), atol=1e-12)
