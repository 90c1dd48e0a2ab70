"""Headers that are absent or in doubt, rows of totals, and quotes."""

import re

import numpy as np
import polars as pl
import pytest

import rocpr
from rocpr._base.errors import InputError
from rocpr._io.source import open_source
from tests.support import ROOT

WANTED = {"y": "label", "p": "number"}


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("headerless_trials.txt --positive genuine", "In headerless_trials.txt, there is no header"),
        ("bare_pairs.txt", "In bare_pairs.txt, there is no header"),
        ("savetxt_header.txt --label truth --score score", ""),
    ],
)
def test_files_without_a_plain_header_are_read_whole(command, monkeypatch, line, note):
    monkeypatch.chdir(ROOT / "tests/tool-outputs")
    done = command("evaluate", *line.split(), "--json")
    assert (done.json()["rows"], done.json()["models"][0]["roc_auc"]["value"]) == (12, pytest.approx(29 / 35))
    assert note in done.err


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("header", ["y p", "y,p", "made today\ny p"])
def test_numpy_names_its_columns_in_a_comment(save, delimiter, header):
    np.savetxt(save(""), [[1, 0.5], [0, 0.25]], delimiter=delimiter, header=header)
    assert open_source("scores.csv").read(WANTED).rows() == [(1, 0.5), (0, 0.25)]


@pytest.mark.parametrize("first", ["lig41,decoy,0.88", "lig41,active,1", "lig41,decoy,NA", "lig41,,", "#41,decoy,0.88"])
def test_a_first_case_is_never_taken_for_the_header(save, first):
    source = open_source(save(f"{first}\nlig1,decoy,0.5\nlig2,active,0.75\nlig3,decoy,0.25\nlig4,decoy,0.125\n"))
    assert source.columns == ("column 1", "column 2", "column 3")
    assert (source.read({"column 3": "number"}).height, source.locate(0)) == (5, "scores.csv, row 1")


@pytest.mark.parametrize(
    "text",
    [
        "spam,p\nspam,0.5\nham,0.25\n",
        "label,0,1\na,1,0\nb,0.3,0.7\na,0.6,0.4\na,0,1\n",
        ",0,1\n0,1,0.5\n1,0,0.25\n",
        "0,1\n1.0,0.5\n0.0,0.25\n",
        "#,y,p\n1,1,0.5\n2,0,0.25\n",
        "# of visits,y\n3,1\n5,0\n",
    ],
)
def test_an_odd_header_is_still_a_header(save, text):
    first = text.partition("\n")[0].split(",")
    assert open_source(save(text)).columns == (first[0] or "column 1", *first[1:])


@pytest.mark.parametrize("first", ["0,1", "1,error"])
def test_the_user_settles_a_doubt(command, save, first):
    name = save(f"{first}\n1,0.5\n0,0.25\n1,0.125\n")
    assert "Say which with --header or --no-header" in command("evaluate", name).err
    assert command("evaluate", name, "--header", "--json").json()["rows"] == 3
    assert open_source(name, header=False).read({"column 2": "key"}).height == 4


def test_stray_quotes_that_would_swallow_rows_are_refused(save):
    for opening, closing in (('"5 inch', '"6 inch'), ('"big', 'small"')):
        notes = {4: opening, 994: closing}
        name = save("y,note,p\n" + "".join(f"{k % 2},{notes.get(k, 'x')},0.{k}\n" for k in range(1_000)))
        with pytest.raises(InputError, match=r"row 6: a quote"):
            open_source(name).read(WANTED)


def test_a_stray_quote_in_a_title_cannot_swallow_the_first_rows(save):
    with pytest.raises(InputError, match="row 1: a quote opens here"):
        open_source(save('"Scores\nid,y,p\na,1,0.5\nb,0,0.25\nc,0,0.5"\nd,1,0.75\ne,0,0.125\nf,1,0.3\n'))


@pytest.mark.parametrize(
    ("cell", "value"), [(r'"say \"hi\", twice, or more"', 'say "hi", twice, or more'), (r'"C:\"', "C:\\")]
)
def test_a_backslash_escapes_a_quote_only_where_nothing_else_reads(save, cell, value):
    source = open_source(save(f"note,y,p\n{cell},1,0.5\nplain,0,0.25\n"))
    assert source.read({"note": "key", **WANTED}).rows() == [(value, 1, 0.5), ("plain", 0, 0.25)]


GROUPS = {
    "A": [(1, 0.9), (0, 0.3), (0, 0.25)],
    "B": [(0, 0.1), (1, 0.4), (0, 0.2)],
    "C": [(1, 0.7), (0, 0.15), (0, 0.5)],
}


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("mark", ["{} Total", "Subtotal", "Total {}", "Total for {}:", "{} Ergebnis", "小計"])
@pytest.mark.parametrize("layout", ["group", "id", "both"])
def test_subtotals_between_groups_are_refused(save, form, mark, layout):
    rows = []
    for group, cases in GROUPS.items():
        rows += [(group, f"{group}{k}", y, p) for k, (y, p) in enumerate(cases)]
        total = round(sum(p for _, p in cases), 2)
        rows += [(mark.format(group), None if layout == "both" else mark.format(group), 1, total)] * (group != "C")
    frame = pl.DataFrame(rows, ["group", "id", "y", "p"], orient="row").drop(
        {"group": "id", "id": "group"}.get(layout, [])
    )
    getattr(frame, "write_csv" if form == "csv" else "write_excel")(name := save("", f"a.{form}"))
    with pytest.raises(InputError, match=f"row 5, column .*{re.escape(mark.format('A'))}' marks a row of totals"):
        open_source(name).read(WANTED)


def test_a_subtotal_deep_in_a_long_file_is_found(save):
    lines = [f"{'AB'[k > 30_000]},{k % 2},0.{k}\n" for k in range(60_000)]
    lines.insert(30_001, "A Total,1,0.5\n")
    with pytest.raises(InputError, match="row 30003, column 'site': 'A Total'"):
        rocpr.evaluate_file(save("site,y,p\n" + "".join(lines)), label="y", score="p")


def test_a_last_row_that_adds_up_needs_no_word(save):
    with pytest.raises(InputError, match="row 5, the last row, holds the totals"):
        open_source(save("id,y,p\na,1,0.9\nb,0,0.3\nc,0,0.25\n,1,1.45\n")).read(WANTED)


@pytest.mark.parametrize(
    "values",
    [["total", "subtotal", "partial", "none"], ["Total loss", "Repair"], ["Total Recall", "Up", "Jaws", "Heat"]],
)
def test_such_words_are_values_where_the_rows_are_cases(save, values):
    for seed in range(20):
        generator = np.random.default_rng(seed)
        columns = {
            "kind": generator.choice(values, 60),
            "y": generator.integers(2, size=60),
            "p": generator.random(60).round(2),
        }
        assert open_source(save(pl.DataFrame(columns).write_csv())).read(WANTED).height == 60


@pytest.mark.parametrize("first", ["0,0", "0,0,1"])
def test_the_numbers_that_pandas_gives_columns_are_not_taken_for_a_case(save, first):
    more = ",0.5" * (first.count(",") - 1)
    name = save(f"{first}\n1,0.5{more}\n0,0.25{more}\n1,0.125{more}\n")
    with pytest.raises(InputError, match="header=True or header=False"):
        open_source(name)
    assert [open_source(name, header=each).read({"column 2": "number"}).height for each in (True, False)] == [3, 4]


def test_above_an_index_they_are_a_header(save):
    source = open_source(save(",0,0\n0,1,0.5\n1,0,0.25\n"))
    assert source.read({"column 2": "label", "column 3": "number"}).rows() == [(1, 0.5), (0, 0.25)]


@pytest.mark.parametrize("first", ["1,1", "1,0", "0,1,1", "0,0.0"])
def test_zeros_and_ones_that_pandas_would_not_write_are_a_case(save, first):
    rest = "".join(",".join(str(k >> bit & 1) for bit in range(first.count(",") + 1)) + "\n" for k in range(8))
    assert open_source(save(f"{first}\n{rest}")).read({"column 1": "label"}).height == 9


NAMES = [first + last for first in ("An", "Bo", "Ce", "Di") for last in ("na", "ra", "la", "sa", "ta")]
IDS = [f"P{k}" for k in range(20)]


def listed(names, *last):
    """Twenty cases, whose scores add up to 5.9, and some more lines."""
    return "\n".join(["id,y,p", *(f"{name},{k % 2},0.{20 + k}" for k, name in enumerate(names)), *last, ""])


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        listed(NAMES, "Max,1,0.39", "Min,0,0.2"),
        listed(NAMES, "Median,0,0.3", "Skew,0,0.1", "Kurtosis,0,0.1", "Q3,1,0.35"),
        listed(NAMES, "Overall,10,5.9"),
        listed(IDS, "Overall,1,0.5"),
        listed(IDS, "TOTAL GENERAL,1,0.5"),
    ],
    ids=["two words", "two words apart", "a sum", "among ids", "a qualified total among ids"],
)
def test_summary_rows_are_refused(save, form, text):
    name = save(text, f"a.{form}")
    if form == "xlsx":
        pl.read_csv(text.encode()).write_excel(name)
    with pytest.raises(InputError, match=r"row 22, column 'id': .* marks a row of totals"):
        open_source(name).read(WANTED)


@pytest.mark.parametrize(
    "text",
    [
        listed(NAMES, "Max,1,0.6"),
        listed(NAMES, *(f"Q{k},1,0.5" for k in (1, 2, 3, 4))),
        listed([*IDS[:9], "total", *IDS[10:]]),
        "id,y,p,review,note\n"
        + "".join(f"{k},{k % 2},0.{k},{'Total garbage,' if k == 9 else 'fine,x'}\n" for k in range(20)),
    ],
    ids=["a name", "quarters", "a word in a list", "a phrase beside a gap"],
)
def test_a_word_without_evidence_marks_no_summary(save, text):
    assert open_source(save(text)).read(WANTED).height == text.count("\n") - 1


@pytest.mark.parametrize(
    ("header", "line", "cell"),
    [
        ("text,y,p", "{text},{y},0.5", "Prize is $1,000,000\nclaim now"),
        ("text,y,p", "{text},{y},0.5", "Sizes 8, 10, 12\nall fine"),
        ("y,p,text", "{y},0.5,{text}", "Order details\n2, 15.99, blue mug"),
    ],
)
def test_numbers_in_a_cell_of_several_lines_are_no_swallowed_row(save, header, line, cell):
    lines = [line.format(y=k % 2, text=f'"{cell}"' if k == 9 else "ok") for k in range(30)]
    found = open_source(save("\n".join([header, *lines]))).read({"text": "key", **WANTED})
    assert (found.height, found["text"][9]) == (30, cell)


def test_swallowed_rows_may_hold_what_the_first_rows_do_not(save):
    notes = {2_500: '"big', 2_510: 'small"'}
    lines = (f"{k // 600},{int(k == 7 or k > 2_000)},{notes.get(k, 'x')},0.{k}\r\n" for k in range(3_000))
    with pytest.raises(InputError, match="row 2502: a quote"):
        open_source(save("fold,y,note,p\r\n" + "".join(lines))).read(WANTED)
