import csv
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from rocpr._base.errors import InputError
from rocpr._base.outputs import TABLE_SUFFIXES, atomic, check_output
from rocpr._io.source import open_source
from rocpr._io.write import write_frames

pytestmark = pytest.mark.usefixtures("save")

FRAME = pl.DataFrame({"single": pl.Series([0.1, 1e-30], dtype=pl.Float32), "double": [0.1 + 0.2, 5e-324]})


def names_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@pytest.mark.parametrize("frames", [[FRAME], [FRAME.clear(), FRAME, FRAME]], ids=["one", "several"])
def test_every_digit_survives(suffix, frames):
    write_frames(iter(frames), f"out{suffix}")
    back = open_source(f"out{suffix}").read(dict.fromkeys(FRAME.columns, "number"))
    assert back.rows() == pl.concat(frames).rows()
    assert names_here() == [f"out{suffix}"]


def test_json_is_strict():
    write_frames([pl.DataFrame({"x": [float("nan"), float("inf"), 1.5]})], "out.json")
    assert json.loads(Path("out.json").read_text()) == [{"x": None}, {"x": None}, {"x": 1.5}]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_text_cannot_become_a_formula(capsys, dtype):
    live = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", " =1"]
    inert = ["-1.5", "+2e-3", "-1,5", "-inf", "a=b"]
    write_frames([pl.DataFrame({"=name": live + inert}, schema={"=name": dtype})], None)
    cells = [cell for (cell,) in csv.reader(capsys.readouterr().out.splitlines())]
    assert cells == ["'" + cell for cell in ["=name", *live]] + inert


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_an_interruption_leaves_the_old_file_alone(save, suffix):
    def frames():
        yield from [FRAME] * 3
        raise KeyboardInterrupt

    name = save("old", f"out{suffix}")
    with pytest.raises(KeyboardInterrupt):
        write_frames(frames(), name)
    assert (names_here(), Path(name).read_text()) == ([name], "old")


def test_an_input_is_never_written_over_even_through_a_link(save):
    scores = Path(save("y,p\n"))
    Path("soft.csv").symlink_to(scores)
    Path("hard.csv").hardlink_to(scores)
    for name in ("scores.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="is an input"), atomic(name, inputs=[scores]):
            pass


def test_permissions_are_those_of_an_ordinary_file_or_of_the_one_replaced(save):
    ordinary = Path(save("")).stat().st_mode
    write_frames([FRAME], "out.csv")
    assert Path("out.csv").stat().st_mode == ordinary
    Path("out.csv").chmod(0o600)
    private = Path("out.csv").stat().st_mode
    write_frames([FRAME], "out.csv")
    assert Path("out.csv").stat().st_mode == private


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xls", "End its name with .csv"), ("absent/out.csv", "no folder absent"), ("d.csv", "is a folder")],
)
def test_a_hopeless_output_is_refused_beforehand(name, message):
    Path("d.csv").mkdir()
    with pytest.raises(InputError, match=message):
        check_output(name)


@pytest.mark.skipif(sys.platform != "linux", reason="uses a limit on file size")
def test_running_out_of_room_leaves_nothing_behind():
    script = """
import resource, polars as pl
from rocpr._base.errors import InputError
from rocpr._io.write import write_frames
frame = pl.select(x=pl.int_range(90_000).hash())
parts = list(frame.iter_slices(10_000))
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
for name, frames in [("a.csv", parts), ("b.parquet", parts), ("c.parquet", [frame])]:
    try:
        write_frames(frames, name)
    except InputError as error:
        print(str(error).partition(":")[0])"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.splitlines() == [f"cannot write {name}" for name in ("a.csv", "b.parquet", "c.parquet")]
    assert names_here() == []
