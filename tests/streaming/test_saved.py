import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocpr
from rocpr import Accumulator, InputError
from rocpr._streaming import saved
from tests.streaming.same import assert_same, datasets, ignores_doubts
from tests.support import binormal

VERSION_1 = Path(__file__).parent / "version-1"
LABELS, SCORES = ["ok", "fraud", "ok", "fraud", "ok", None], [0.1, 0.35, 0.35, 0.8, 0.4, 0.9]
WEIGHTS = [2, 0.5, 1, 1.5, 4, 1]


@pytest.fixture
def path(tmp_path):
    accumulator = Accumulator(positive="fraud", missing="drop")
    accumulator.update(LABELS, SCORES)
    accumulator.save(tmp_path / "day.rocpr")
    return tmp_path / "day.rocpr"


def rewrite(path, records=None, **changes):
    """Change a file's contents, keeping its checksums right."""
    with np.load(path) as archive:
        description, array = json.loads(archive["rocpr.json"]), archive["model-0"]
    np.save(content := io.BytesIO(), records(array) if records else array)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rocpr.json", json.dumps(description | changes))
        archive.writestr("model-0.npy", content.getvalue())


@ignores_doubts
@given(datasets(), st.booleans(), st.data())
def test_counts_saved_part_way_carry_on_to_the_in_memory_answer(tmp_path, rows, lower, data):
    labels, scores, masses = rows
    accumulator, middle = Accumulator(lower_is_positive=lower), data.draw(st.integers(0, len(labels)))
    for batch in (slice(middle), slice(middle, None)):
        accumulator.update(labels[batch], scores[batch], **{name: each[batch] for name, each in masses.items()})
        accumulator.save(tmp_path / "part.rocpr")
        accumulator = rocpr.load(tmp_path / "part.rocpr")
    assert_same(accumulator.evaluate(), rocpr.evaluate(labels, scores, lower_is_positive=lower, **masses))


def test_approximate_counts_come_back_approximate_and_carry_on(tmp_path, chunks):
    kept = Accumulator(approximate="2kB")
    kept.update(*binormal(500))
    kept.save(tmp_path / "bins.rocpr")
    loaded = rocpr.load(tmp_path / "bins.rocpr")
    for accumulator in (kept, loaded):
        accumulator.update(*binormal(5, seed=1))
    assert_same(loaded.evaluate(), kept.evaluate())
    assert loaded.evaluate().bounds() == kept.evaluate().bounds()


def test_version_1_files_are_still_read():
    options = {"positive": "fraud", "missing": "drop"}
    assert_same(rocpr.load(VERSION_1 / "plain.rocpr").evaluate(), rocpr.evaluate(LABELS, SCORES, **options))
    weighted = rocpr.evaluate(LABELS, SCORES, weights=WEIGHTS, **options)
    assert_same(rocpr.load(VERSION_1 / "weighted.rocpr").evaluate(), weighted)
    bins = rocpr.load(VERSION_1 / "approximate.rocpr")
    fresh = Accumulator(approximate=1000)
    fresh.update(np.arange(200) // 3 % 2, np.arange(200) / 150 - 0.1)
    assert_same((bins + fresh).evaluate(), (fresh + fresh).evaluate())


def test_numpy_alone_reads_the_file(path):
    with np.load(path, allow_pickle=False) as archive:
        assert json.loads(archive["rocpr.json"])["labels"] == ["fraud", "ok"]
        assert archive["model-0"].tolist() == [(0.8, 1, 0), (0.4, 0, 1), (0.35, 1, 1), (0.1, 0, 1)]


def test_a_file_cut_off_anywhere_is_refused(path):
    content = path.read_bytes()
    for length in range(0, len(content), 3):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="cut short"):
            rocpr.load(path)


def test_no_changed_byte_changes_the_result(path):
    content, expected, refused = path.read_bytes(), rocpr.load(path).evaluate(), 0
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :])
        try:
            assert_same(rocpr.load(path).evaluate(), expected)
        except InputError:
            refused += 1
    assert refused > len(content) / 2


def test_a_newer_version_is_refused_and_unknown_keys_are_not(path):
    rewrite(path, comment="made by hand")
    assert rocpr.load(path).rows == 5
    rewrite(path, version=2, labels="something new")
    with pytest.raises(InputError, match=r"newer rocpr.*Upgrade"):
        rocpr.load(path)


@pytest.mark.parametrize(
    "changes",
    [
        {"records": lambda array: array[::-1]},
        {"records": lambda array: array[1:]},
        {"records": lambda array: array.astype([(name, object) for name in array.dtype.names])},
        {"records": lambda array: array["score"]},
        {"records": lambda array: np.array([(np.nan, 2, 3)], array.dtype)},
        {"rows": "many"},
        {"units": [2, 1]},
        {"models": []},
        {"format": "other"},
    ],
)
def test_contents_that_make_no_sense_are_refused(path, changes):
    rewrite(path, **changes)
    with pytest.raises(InputError, match="damaged"):
        rocpr.load(path)


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    content = path.read_bytes()
    monkeypatch.setattr(saved, "_write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Accumulator().save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def test_what_cannot_be_saved_or_found_is_named(path):
    with pytest.raises(InputError, match="b'x' cannot be saved"):
        Accumulator(positive=b"x").save(path)
    with pytest.raises(InputError, match="cannot read"):
        rocpr.load(path.with_name("absent.rocpr"))
    with pytest.raises(InputError, match="no score 'new'"):
        rocpr.load(path, score="new")
