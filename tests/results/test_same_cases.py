"""Samples that are the same cases, scored twice, and samples that only resemble that."""

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._base.errors import InputError
from tests.support import binormal

LABELS, SCORES = binormal(1_000)
AGAIN = SCORES + np.random.default_rng(1).normal(size=1_000) / 3


def test_ids_show_the_same_cases_where_each_sample_is_sorted_by_score(command, tmp_path):
    columns = {"id": np.tile(np.arange(1_000), 2), "model": np.repeat(["a", "b"], 1_000), "y": np.tile(LABELS, 2)}
    pl.DataFrame(columns | {"p": np.append(SCORES, AGAIN)}).sort("model", "p").write_csv(tmp_path / "a.csv")
    done = command("compare", tmp_path / "a.csv", "--label", "y", "--score", "p", "--between", "model")
    assert (done.status, "scored twice: by column 'id'" in done.err) == (2, True)


def test_a_few_corrected_labels_do_not_make_other_cases():
    corrected = np.where(np.arange(1_000) < 10, 1 - LABELS, LABELS)
    with pytest.raises(InputError, match="same cases"):
        rocpr.evaluate(LABELS, SCORES).unpaired_difference(rocpr.evaluate(corrected, AGAIN))


def test_labels_that_agree_only_as_a_class_is_rare_do_not_make_the_same_cases():
    first, second = (np.arange(1_000) // 8 == k for k in (0, 1))
    one, other = rocpr.evaluate(first, SCORES + 2 * first), rocpr.evaluate(second, AGAIN + 2 * second)
    assert one.unpaired_difference(other).value == pytest.approx(one.roc_auc() - other.roc_auc())


def test_tables_of_counts_with_the_same_rows_are_separate_samples():
    labels, scores = np.arange(60) % 2, np.random.default_rng(0).permutation(30).repeat(2) + np.arange(60) % 2 * 9
    one, other = (rocpr.evaluate(labels, scores, counts=np.random.default_rng(k).integers(5, 50, 60)) for k in (1, 2))
    assert one.unpaired_difference(other).value == pytest.approx(one.roc_auc() - other.roc_auc())
