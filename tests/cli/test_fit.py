import sys

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import rocpr
from rocpr._io.fit import fit_file
from rocpr.sklearn import fit_logistic

MODEL = ("--label", "outcome", "--positive", "poor", "--feature", "age", "--categorical", "grade")


@pytest.fixture
def patients(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    age, grade = generator.normal(60, 10, 120).round(1), generator.integers(1, 4, 120)
    poor = generator.random(120) < expit((age - 60) / 10 + grade - 2)
    columns = {"id": [f"{k:04}" for k in range(120)], "outcome": np.where(poor, "Poor", "Good"), "age": age}
    frame = pl.DataFrame(columns | {"grade": grade, "w": grade / 2, "n": grade[::-1], "ward": np.arange(120) // 6})
    frame.write_csv("patients.csv")
    return frame


def test_the_coefficients_and_the_scores_are_the_librarys(command, patients):
    done = command("fit", "patients.csv", *MODEL, "--reference", "Grade=3", "--seed", 4, "-o", "scores.csv", "--json")
    options = {"categorical": "grade", "reference": {"grade": 3}, "positive": "Poor", "seed": 4}
    expected = fit_logistic(patients, "outcome", "age", **options)
    assert done.json() | {"notes": []} == expected.to_dict()
    assert [each["term"] for each in done.json()["coefficients"]] == ["intercept", "age", "grade=1", "grade=2"]
    assert pl.read_csv("scores.csv").equals(patients.select("outcome", score=expected.scores))


def test_the_text_says_how_the_rows_were_scored(command, patients):
    held_out, seen = (command("fit", "patients.csv", *MODEL, *flags).out for flags in (["--folds", 4], ["--in-sample"]))
    assert "Out-of-fold scores (4 folds)" in held_out
    assert "In-sample scores" in seen
    assert all(words in seen for words in ("Standard error", "Odds ratio", "grade=3", "level of 'grade' is 1"))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("flags", [(), ("--weight", "w", "--cluster", "ward"), ("--count", "n")])
def test_the_suggested_command_gives_the_same_figures(command, patients, flags, suffix):
    fitted = command("fit", "patients.csv", *MODEL, *flags, "-o", f"scores.{suffix}", "--json")
    judged = command(*fitted.err.partition("Next: rocpr ")[2].split(), "--json").json()
    assert judged["positives"] == fitted.json()["positives"]
    for name in ("roc_auc", "average_precision"):
        assert judged["models"][0][name]["value"] == fitted.json()[name]


def test_one_class_can_be_set_against_the_rest(command, patients):
    model = ("--label", "grade", "--positive", 3, "--one-vs-rest", "--feature", "age")
    fitted = command("fit", "patients.csv", *model, "-o", "scores.csv", "--json")
    judged = command(*fitted.err.partition("Next: rocpr ")[2].split(), "--json")
    assert fitted.json()["positives"] == judged.json()["positives"] == (patients["grade"] == 3).sum()


def test_kept_columns_stay_beside_their_rows_when_some_are_dropped(command, patients):
    patients.with_columns(age=pl.when(pl.col("id") != "0002").then("age")).write_csv("gaps.csv")
    assert "gaps.csv, row 4" in command("fit", "gaps.csv", *MODEL).err
    flags = ("--missing", "drop", "--keep", "id", "--keep", "age", "--fold-column", "fold", "--name", "risk")
    assert "Dropped 1 of 120 rows" in command("fit", "gaps.csv", *MODEL, *flags, "-o", "scores.csv").err
    written = pl.read_csv("scores.csv", schema_overrides={"id": pl.String})
    assert written.columns == ["outcome", "id", "age", "fold", "risk"]
    assert written[:, :3].equals(patients.filter(pl.col("id") != "0002").select("outcome", "id", "age"))
    assert set(written["fold"]) == {1, 2, 3, 4, 5}


def test_separation_is_reported_in_text_and_in_json(command, patients):
    patients.with_columns(age=pl.col("age") + 100 * (pl.col("outcome") == "Poor")).write_csv("leak.csv")
    text, result = command("fit", "leak.csv", *MODEL), command("fit", "leak.csv", *MODEL, "--json").json()
    assert (text.status, text.err.count("note: Perfect separation"), text.out.count("undefined (separation)")) == (
        0,
        1,
        4,
    )
    assert (result["separation"], result["coefficients"][1]["value"]) == ("perfect", None)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("-o", "patients.csv"), "is an input"),
        (("--feature", "agee"), "Did you mean 'age'"),
        (("--reference", "3"), "such as rank=4"),
        (("--reference", "grade=9"), "Choose from 1, 2 or 3"),
        (("--in-sample", "--folds", 3), "have no folds"),
        (("--keep", "id"), "Name it with -o"),
        (("--name", "outcome", "-o", "scores.csv"), "Choose another with --name"),
        (("--folds", 500), "--in-sample"),
        (("--prevalence", 0.1), "--prevalence"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(command, patients, tmp_path, flags, said):
    before = (tmp_path / "patients.csv").read_bytes()
    done = command("fit", "patients.csv", *MODEL, *flags)
    assert (done.status, done.out) == (2, "")
    assert said in done.err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_feature_of_text_is_pointed_to_categorical(command, patients):
    patients.with_columns(sex=pl.Series(["F", "M"] * 60)).write_csv("sexes.csv")
    assert "--categorical sex" in command("fit", "sexes.csv", *MODEL, "--feature", "sex").err


def test_a_level_that_could_mean_missing_is_pointed_out(command, patients):
    patients.with_columns(region=pl.Series(["EU", "NA"] * 60)).write_csv("regions.csv")
    done = command("fit", "regions.csv", *MODEL, "--categorical", "region")
    assert "region=NA" in done.out
    assert "'NA' was taken as a level" in done.err


def test_scikit_learn_is_not_needed(command, patients, monkeypatch):
    for name in ["sklearn", *(name for name in sys.modules if name.startswith("sklearn."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert command("fit", "patients.csv", *MODEL).status == 0


def test_the_library_writes_the_file_that_the_command_does(command, patients, tmp_path):
    command("fit", "patients.csv", *MODEL, "--weight", "w", "--keep", "id", "-o", "command.csv")
    model = {"label": "outcome", "positive": "poor", "features": "age", "categorical": "grade"}
    found = fit_file("patients.csv", **model, weights="w", keep="id", output="library.csv")
    assert (tmp_path / "library.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    assert found.notes == ()


@pytest.mark.parametrize(
    ("options", "error", "said"),
    [({"keep": ["id"]}, rocpr.InputError, "Name it with output="), ({"prevalence": 0.1}, TypeError, "prevalence")],
)
def test_the_library_names_its_own_keywords(patients, options, error, said):
    with pytest.raises(error, match=said):
        fit_file("patients.csv", label="outcome", features=["age"], **options)
