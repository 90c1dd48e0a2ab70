"""The regression behind `rocpr fit`."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import rocpr
from rocpr._logistic import solver
from rocpr.sklearn import fit_logistic
from tests.support import REFERENCE, ROOT, needs_reference, reference_columns


def markers(rows=200, seed=0):
    generator = np.random.default_rng(seed)
    a, b = generator.normal(size=(2, rows))
    site = generator.choice(["east", "north", "west"], rows)
    ill = generator.random(rows) < expit(a - 0.5 * b + (site == "west") - 1)
    extras = {"w": generator.uniform(0.5, 3, rows), "n": generator.integers(1, 4, rows), "who": np.arange(rows) // 4}
    return {"ill": ill, "a": a, "b": b, "site": site} | extras


def figures(fit, name="value"):
    return np.array([getattr(each, name) for each in fit.coefficients.values()])


def plain_fit(x, y, weights):
    """Coefficients and the inverse information, by textbook Newton steps."""
    beta = np.zeros(x.shape[1])
    for _ in range(30):
        p = expit(x @ beta)
        inverse = np.linalg.inv(x.T * weights * p * (1 - p) @ x)
        beta += inverse @ x.T @ (weights * (y - p))
    return beta, inverse


def matrix(data):
    return np.c_[np.ones(len(data["a"])), data["a"], data["b"], data["site"] == "north", data["site"] == "west"]


def fit(data, features=("a", "b"), **options):
    return fit_logistic(data, "ill", features, **{"categorical": ["site"]} | options)


@needs_reference
def test_admissions_scores_are_those_of_r():
    rare = pl.read_csv(REFERENCE / "ucla_admissions.csv").filter((pl.col("gre") < 600) | (pl.col("admit") == 0))
    found = fit_logistic(rare, "admit", ["gre", "gpa"], categorical="rank", reference={"rank": 4}, in_sample=True)
    np.testing.assert_allclose(found.scores, reference_columns("ucla_imbalanced_scores.csv")["prob"], rtol=0, atol=1e-8)


@needs_reference
def test_the_admissions_example_prints_the_textbook_figures():
    command = [sys.executable, ROOT / "examples" / "admissions.py", REFERENCE / "ucla_admissions.csv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0].startswith("322 rows: 49 positive")
    assert [line.split()[-1] for line in lines[-3:]] == ["0.75245", "0.33146", "0.34576"]


@pytest.mark.parametrize("weights", [None, "w"])
def test_coefficients_are_those_of_scikit_learn(weights):
    linear_model, data = pytest.importorskip("sklearn.linear_model"), markers()
    model = linear_model.LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    model.fit(matrix(data), data["ill"], sample_weight=data.get(weights))
    np.testing.assert_allclose(figures(fit(data, weights=weights)), model.coef_[0], rtol=1e-9)


def test_a_two_by_two_table_gives_its_odds_ratio_and_woolfs_interval():
    data = {"ill": [1, 0, 1, 0], "smokes": [1, 1, 0, 0], "n": [30, 10, 20, 40]}
    found = fit_logistic(data, "ill", "smokes", counts="n", level=0.9).coefficients["smokes"]
    se = np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 40)
    expected = 6, se, 6 * np.exp(-1.6448536269514722 * se)
    assert (found.odds_ratio, found.se, found.odds_ratio_low) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "who"}, {"weights": "w", "cluster": "who"}])
def test_coefficients_and_standard_errors_match_the_textbook_formulas(options):
    data = markers()
    x, weights = matrix(data), data["w"] if "weights" in options else np.ones(200)
    beta, covariance = plain_fit(x, data["ill"], weights)
    if options:
        pulls = (weights * (data["ill"] - expit(x @ beta)))[:, None] * x
        pulls = pulls.reshape(50, 4, -1).sum(axis=1) if "cluster" in options else pulls
        covariance = covariance @ pulls.T @ pulls @ covariance * len(pulls) / (len(pulls) - 1)
    found = fit(data, **options)
    np.testing.assert_allclose(figures(found), beta, rtol=1e-9)
    np.testing.assert_allclose(figures(found, "se"), np.sqrt(covariance.diagonal()), rtol=1e-9)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "who"}])
def test_a_count_is_the_same_as_repeating_the_row(options):
    data = markers()
    counted = fit(data, counts="n", **options)
    repeated = fit({name: column.repeat(data["n"]) for name, column in data.items()}, **options)
    for name in ("value", "se", "pvalue"):
        np.testing.assert_allclose(figures(counted, name), figures(repeated, name), rtol=1e-8)
    np.testing.assert_array_equal(np.bincount(counted.row_numbers, counted.counts), data["n"])


def test_counted_rows_are_split_among_folds_rather_than_held_out_whole():
    data = {"ill": [1, 0, 1, 0], "smokes": [1, 1, 0, 0], "n": [3000, 1000, 2000, 4000]}
    held_out, seen = (fit_logistic(data, "ill", "smokes", counts="n", in_sample=how) for how in (False, True))
    assert held_out.evaluation.roc_auc() == pytest.approx(seen.evaluation.roc_auc(), abs=0.02)


def test_each_score_comes_from_a_model_that_did_not_see_its_fold():
    data = markers()
    found, x = fit(data, weights="w"), matrix(data)
    for fold in range(1, 6):
        held = found.folds == fold
        beta, _ = plain_fit(x[~held], data["ill"][~held], data["w"][~held])
        np.testing.assert_allclose(found.scores[held], expit(x[held] @ beta), rtol=1e-9)
    assert np.ptp(np.bincount(found.folds[data["ill"]])[1:]) <= 1


def test_the_seed_alone_decides_the_folds():
    first, again, other = (fit(markers(), seed=seed).scores for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_a_cluster_stays_in_one_fold_and_every_fold_has_both_classes():
    data = markers()
    data["ill"] &= data["who"] % 7 == 0
    found = fit(data, categorical=(), cluster="who")
    assert not np.ptp(found.folds.reshape(50, 4), axis=1).any()
    assert set(found.folds[data["ill"]]) == set(found.folds[~data["ill"]]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_a_features_units_do_not_matter(scale, shift):
    data = markers()
    usual, moved = fit(data), fit(data | {"a": data["a"] * scale + shift})
    np.testing.assert_allclose(moved.scores, usual.scores, rtol=1e-8)
    assert moved.coefficients["a"].se * scale == pytest.approx(usual.coefficients["a"].se)


@pytest.mark.parametrize("wild", [1e4, 1e9, 1e13])
def test_a_wild_value_on_its_own_side_changes_nothing_and_is_not_separation(wild):
    data = markers()
    data["a"][0], data["ill"][0] = wild, True
    rest = {name: column[1:] for name, column in data.items()}
    np.testing.assert_allclose(figures(fit(data)), figures(fit(rest)), rtol=1e-7)


def test_nearly_collinear_features_are_still_fitted():
    data = markers()
    found = fit(data | {"b": data["a"] + 1e-5 * data["b"]})
    np.testing.assert_allclose(found.scores, fit(data).scores, rtol=1e-7)


@pytest.mark.parametrize(("mix", "said"), [((2, -1), "'c' is collinear with 'a' and 'b'"), ((0, 0), "'c' is constant")])
def test_a_collinear_feature_is_named_and_left_out(mix, said):
    data = markers()
    with pytest.warns(rocpr.DataWarning, match=said):
        found = fit(data | {"c": mix[0] * data["a"] + mix[1] * data["b"] + 3}, ["a", "b", "c"])
    assert found.coefficients["c"].undefined == "collinear"
    np.testing.assert_allclose(np.delete(figures(found, "se"), 3), figures(fit(data), "se"))
    np.testing.assert_allclose(found.scores, fit(data).scores)


@pytest.mark.parametrize("rows", [40, 3000])
def test_perfect_separation_leaves_no_coefficient_but_still_ranks(rows):
    data = markers(rows)
    with pytest.warns(rocpr.DataWarning, match="Perfect separation"):
        found = fit(data | {"ill": data["a"] + data["b"] > 0.5}, in_sample=True)
    assert (found.separation, found.evaluation.roc_auc()) == ("perfect", 1)
    assert np.isnan(figures(found)).all()
    assert len(np.unique(found.scores)) == rows


@pytest.mark.parametrize("options", [{}, {"cluster": "who"}])
def test_quasi_separation_spares_the_coefficients_that_the_other_rows_settle(options):
    data = markers()
    north = data["site"] == "north"
    data["ill"] &= ~north
    with pytest.warns(rocpr.DataWarning, match=f"Quasi-separation.* {north.sum()} rows.* for 'site=north'\\."):
        found = fit(data, **options)
    rest = fit({name: column[~north] for name, column in data.items()}, **options)
    assert (found.separation, found.coefficients["site=north"].undefined) == ("quasi", "separation")
    np.testing.assert_allclose(np.delete(figures(found), 3), figures(rest), rtol=1e-6)
    np.testing.assert_allclose(np.delete(figures(found, "se"), 3), figures(rest, "se"), rtol=1e-3 if options else 1e-6)


@pytest.mark.parametrize("wild", [1e3, 1e7, 1e10, 1e13])
@pytest.mark.parametrize("level", ["east", "north"])
@pytest.mark.parametrize("where", ["overlapping", "separated", "separated, against the slope"])
def test_a_wild_value_does_not_disturb_a_quasi_separated_fit(where, level, wild):
    data = markers()
    apart = data["site"] == level
    data["ill"] &= ~apart
    row = (~apart & ~data["ill"] if where == "overlapping" else apart).argmax()
    data["a"][row] = wild if "against" in where else -wild
    with pytest.warns(rocpr.DataWarning, match=f"Quasi-separation.* {apart.sum()} rows"):
        found = fit(data, in_sample=True)
    rest = ~apart & (np.arange(200) != row)
    x = matrix(data)[rest][:, [0, 1, 2, 4]]
    beta, covariance = plain_fit(x, data["ill"][rest], 1)
    assert np.isnan(figures(found)).nonzero()[0].tolist() == ([0, 3, 4] if level == "east" else [3])
    np.testing.assert_allclose(figures(found)[1:3], beta[1:3], rtol=1e-7)
    np.testing.assert_allclose(figures(found, "se")[1:3], np.sqrt(covariance.diagonal()[1:3]), rtol=1e-7)
    np.testing.assert_allclose(found.scores[rest], expit(x @ beta), rtol=1e-7)
    assert found.scores[~rest].max() < 1e-5


@pytest.mark.parametrize("wild", [1e3, 1e7, 1e10, 1e13])
def test_a_wild_value_does_not_disturb_perfect_separation(wild):
    data = markers()
    data["a"][0] = wild
    data["ill"] = data["a"] + data["b"] > 0.5
    with pytest.warns(rocpr.DataWarning, match="Perfect separation"):
        np.testing.assert_allclose(fit(data, in_sample=True).scores, data["ill"], atol=1e-5)


def test_classes_that_meet_at_one_value_are_quasi_separated():
    data = {"ill": [0, 0, 0, 1, 1, 1], "dose": [1, 2, 3, 3, 4, 5]}
    with pytest.warns(rocpr.DataWarning, match="Quasi-separation.* 4 rows"):
        found = fit_logistic(data, "ill", "dose", in_sample=True)
    np.testing.assert_allclose(found.scores, [0, 0, 0.5, 0.5, 1, 1], atol=1e-6)


def test_separation_that_only_a_fold_has_is_reported():
    data = {"ill": [0] * 9 + [1, 0] + [1] * 9, "dose": np.arange(20)}
    with pytest.warns(rocpr.DataWarning, match="Separation in [12] of 5 folds"):
        assert fit_logistic(data, "ill", "dose").separation is None


def test_scores_do_not_depend_on_the_reference_even_for_a_level_that_a_fold_never_saw():
    data = markers()
    data["site"][:4], data["ill"][:4] = "south", [True, False, True, False]
    scores = []
    for level in ("east", "south", "west"):
        with pytest.warns(rocpr.DataWarning, match="levels of 'site' are all in one fold"):
            scores.append(fit(data, reference={"site": level}, cluster="who").scores)
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, rtol=1e-8)


def test_dropped_rows_get_no_score():
    data = markers()
    data["a"][3], data["w"][5] = np.nan, 0
    found = fit(data, weights="w", missing="drop")
    assert set(range(200)) - set(found.row_numbers) == {3, 5}
    assert "Dropped 1 of 200 rows" in str(found)


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"a": np.r_[0, np.inf, np.ones(198)]}, {}, "'a' is infinite at row 1"),
        ({"site": np.full(200, "east")}, {}, "'site' is 'east' in every row"),
        ({"ill": np.arange(200) < 3}, {}, "only 3 positive rows. Use folds=3 or in_sample=True"),
        ({"ill": np.arange(200) < 8}, {"cluster": "who"}, "only positives in 2 clusters"),
        ({"who": np.zeros(200)}, {"cluster": "who", "in_sample": True}, "one cluster"),
        ({}, {"reference": {"site": "mars"}}, "no level 'mars'.*'east', 'north' or 'west'"),
        ({}, {"reference": {"a": 1}}, "not a category"),
        ({}, {"categorical": ["ill"]}, "both the label and a feature"),
        ({}, {"folds": 1}, "from 2 up"),
        ({}, {"seed": -1}, "from 0 up"),
        ({}, {"features": (), "categorical": ()}, "nothing to fit"),
    ],
)
def test_bad_input_is_explained(change, options, said):
    with pytest.raises(rocpr.InputError, match=said):
        fit(markers() | change, **options)


@pytest.mark.filterwarnings("ignore::rocpr.DataWarning")
@pytest.mark.parametrize("trouble", ["none", "rare level", "quasi", "perfect"])
def test_a_start_from_some_of_many_rows_changes_nothing(trouble, monkeypatch):
    generator = np.random.default_rng(4)
    x, level = generator.normal(size=900), np.arange(900) % 2
    y = x > 0 if trouble == "perfect" else x + generator.logistic(size=900) > 1
    if trouble in ("rare level", "quasi"):
        level[1:7], y[1:7] = 2, [True] * 6 if trouble == "quasi" else [True, False] * 3

    def fitted():
        fit = rocpr.sklearn.fit_logistic({"y": y, "x": x, "level": level}, "y", ["x"], categorical=["level"])
        return fit.separation, [each.value for each in fit.coefficients.values()], fit.evaluation.roc_auc()

    separation, values, area = fitted()
    monkeypatch.setattr(solver, "_ROWS_FOR_A_START", 60)
    monkeypatch.setattr(solver, "_ROWS_IN_CACHE", 50)
    assert separation == (trouble if trouble in ("quasi", "perfect") else None)
    assert fitted() == (separation, pytest.approx(values, rel=1e-7, nan_ok=True), pytest.approx(area, abs=1e-3))
