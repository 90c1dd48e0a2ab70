"""What tests share: the reference data, and slow, plain versions of the formulas."""

import csv
import functools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
REFERENCE = SHARED / "reference"
ABSENT = "the reference data (../shared/reference) is not beside this checkout"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason=ABSENT)

EDGE_CASES = {case["id"]: case for case in json.loads((ROOT / "tests" / "edge-cases.json").read_text())}


@functools.cache
def reference_columns(file):
    """A reference file's columns, as numbers where they are numbers."""
    with (REFERENCE / file).open(newline="") as stream:
        header, *rows = csv.reader(stream)
    columns = {}
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        try:
            columns[name] = np.array(cells, float)
        except ValueError:
            columns[name] = np.array(cells)
    return columns


@functools.cache
def reference_entries():
    return json.loads((REFERENCE / "references.json").read_text()) if REFERENCE.is_dir() else []


def references(*quantities):
    """Run a test once for each reference value of these quantities, given to it as `entry`."""
    entries = [
        pytest.param(entry, id=f"{entry['quantity']}-{number}")
        for number, entry in enumerate(reference_entries())
        if entry["quantity"] in quantities
    ]
    assert entries or not REFERENCE.is_dir()
    return pytest.mark.parametrize("entry", entries or [pytest.param(None, marks=pytest.mark.skip(ABSENT))])


def reference_data(entry):
    """An entry's columns, its rows' truth as booleans, and the options that it asks for."""
    columns, args = reference_columns(entry["file"]), entry["args"]
    if "subset_column" in args:
        kept = columns[args["subset_column"]] == args["subset_value"]
        columns = {name: values[kept] for name, values in columns.items()}
    options = {to: columns[args[name]] for name, to in (("weight", "weights"), ("cluster", "cluster")) if name in args}
    return columns, columns[entry["label"]] == entry["positive"], options


def assert_matches(found, entry):
    np.testing.assert_allclose(found, entry["value"], rtol=0, atol=entry["tolerance"])


def binormal(rows, prevalence=0.3, shift=1.2, seed=0):
    """Labels, and scores that are normal in each class."""
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.arange(rows) < round(rows * prevalence))
    return labels, generator.normal(size=rows) + shift * labels


def _triples(labels, scores, weights):
    weights = [1] * len(labels) if weights is None else np.asarray(weights).tolist()
    return list(zip(map(bool, labels), np.asarray(scores).tolist(), map(Fraction, weights), strict=True))


def slow_counts(labels, scores, threshold, weights=None):
    """tp, fp, fn and tn as fractions."""
    rows = _triples(labels, scores, weights)
    cells = ((True, True), (False, True), (True, False), (False, False))
    return tuple(sum(w for y, s, w in rows if (y, s >= threshold) == cell) for cell in cells)


def slow_roc_auc(labels, scores, weights=None):
    """Every pair of a positive and a negative, in exact fractions."""
    rows = _triples(labels, scores, weights)
    pairs = [(v * w, s, t) for y, s, v in rows if y for z, t, w in rows if not z]
    return sum(w * (1 if s > t else Fraction(1, 2) if s == t else 0) for w, s, t in pairs) / sum(w for w, *_ in pairs)


def slow_average_precision(labels, scores, weights=None):
    """The precision at each positive's own score, in exact fractions."""
    rows = _triples(labels, scores, weights)

    def precision(cut):
        return sum(w for y, s, w in rows if y and s >= cut) / sum(w for _, s, w in rows if s >= cut)

    return sum(w * precision(s) for y, s, w in rows if y and w) / sum(w for y, _, w in rows if y)
