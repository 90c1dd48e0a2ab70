import re

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rocpr._base.errors import InputError
from rocpr._io.source import open_source

WANTED = {"y": "label", "p": "number"}
ROWS = [(1, 0.9), (0, 0.25), (1, 0.5)]
MANY = "".join(f"c{row},{row % 2},0.{row},ok\n" for row in range(20_000))

FORMS = {
    "clean": "y,p\n1,0.9\n0,0.25\n1,0.5\n",
    "no final line end": "y,p\n1,0.9\n0,0.25\n1,0.5",
    "R write.csv": '"","y","p"\n"1",1,0.9\n"2",0,0.25\n"3",1,0.5\n',
    "R write.csv2": '"";"y";"p"\n"1";1;0,9\n"2";0;0,25\n"3";1;0,5\n',
    "R write.table": '"y" "p"\n"1" 1 0.9\n"2" 0 0.25\n"3" 1 0.5\n',
    "pandas": ",y,p\n0,1.0,0.9\n1,0.0,0.25\n2,1.0,0.5\n",
    "Excel": "\ufeffy,p\r\n1,90%\r\n0,25%\r\n1,50.0%\r\n",
    "declared separator": "sep=;\ny;p\n1;0,9\n0;0,25\n1;0,5\n",
    "tabs": "y\tp\n1\t0.9\n0\t0.25\n1\t0.5\n",
    "bars": "y|p\n1|0.9\n0|0.25\n1|0.5\n",
    "semicolons with points": "y;p\n1;0.9\n0;0.25\n1;0.5\n",
    "quoted decimal commas": 'y,p\n1,"0,9"\n0,"0,25"\n1,"0,5"\n',
    "carriage returns": "y,p\r1,0.9\r0,0.25\r1,0.5\r",
    "mixed line ends": "y,p\r\n1,0.9\r0,0.25\n1,0.5\r\r\n",
    "titles": "Model scores, March\n\ny,p\n1,0.9\n0,0.25\n1,0.5\n",
    "padded title": "Scores,,\nid,y,p\na,1,0.9\nb,0,0.25\nc,1,0.5\n",
    "notes above": "Model,forest\nRun,2024-01-05\n\ny,p\n1,0.9\n0,0.25\n1,0.5\n",
    "comment": "# made by hand, twice\ny,p\n1,0.9\n0,0.25\n1,0.5\n",
    "blank rows": "\ny,p\n\n1,0.9\n,\n0,0.25\n  \n1,0.5\n,,,\n\n",
    "spaces and case": " Y , P \n 1 , 0.9 \n0, 0.25\n1 ,0.5\n",
    "spaces around quotes": 'note, y, p\n"a, b" , "1", 0.9\nc, "0", 0.25\nd, "1", 0.5\n',
    "trailing separators": "y,p,\n1,0.9,\n0,0.25,\n1,0.5,\n",
    "one trailing separator": "y,p\n1,0.9\n0,0.25,\n1,0.5\n",
    "empty last cells": 'y,p,note\n1,0.9,\n0,0.25,"a, b"\n1,0.5,\n',
    "line end in a cell": 'y,note,p\n1,"a\n\nb",0.9\n0,c,0.25\n1,d,0.5\n',
    "inch marks": 'y,p,note\n1,0.9,5" disk\n0,0.25,none\n1,0.5,3" disk\n',
    "header like a zlib stream": "x^2,y,p\nx^a,1,0.9\nb,0,0.25\nc,1,0.5\n",
    "names like patterns": "^.*$,*,y,p\na,b,1,0.9\na,b,0,0.25\na,b,1,0.5\n",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_clean_files_rows(save, text):
    source = open_source(save(text))
    wanted = {source.resolve(name): kind for name, kind in WANTED.items()}
    assert source.read(wanted).rows() == ROWS
    assert pl.concat(source.batches(wanted, 2)).rows() == ROWS
    assert pl.concat(source.stored(2)).height == 3


@pytest.mark.parametrize("above", ["", MANY], ids=["short file", "long file"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Total,41,23.5,", "column 'id': 'Total' marks a row of totals"),
        ("Average,1,0.5,", "column 'id': 'Average' marks a row of totals"),
        ("z,1,#DIV/0!,ok", "column 'p': '#DIV/0!' is a spreadsheet error"),
        ("z,#REF!,0.5,ok", "column 'y': '#REF!' is a spreadsheet error"),
        ("z,1,about 0.5,ok", "column 'p': 'about 0.5' is not a number"),
        ("z,1,0,5,ok", "column 5: the row has 5 cells where the header has 4"),
        ("z,1,0.5", "column 'note': the row ends before this column"),
        ('z,1,0.5,"open', "a quoted cell is not closed"),
        ('z,1,"0,5",ok', "column 'p': '0,5' is among numbers with a decimal point"),
    ],
)
def test_a_bad_row_is_refused_with_its_place(save, above, row, message):
    source = open_source(save(f"Title\nid,y,p,note\na,1,0.9,ok\n\n{above}b,0,0.1,ok\n{row}\n"))
    place = re.escape(f"scores.csv, row {6 + above.count(chr(10))}") + "[,:] " + re.escape(message)
    with pytest.raises(InputError, match=place):
        source.read(WANTED)
    with pytest.raises(InputError, match=place):
        list(source.batches(WANTED, 5_000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "scores.csv is empty"),
        ("y,p\n(0/1),(probability)\n1,0.9\n0,0.1\n", "row 2, column 'p': '(probability)' is not a number"),
        ("y,p, p\n1,0.9,0.8\n", "row 1: columns 2 and 3 are both named 'p'"),
        ("y,p\n\n1,high\n0,0.1\n1,0.2\n", "row 3, column 'p': 'high' is not a number"),
        ('y,p\n"a",0,9\n"a",0,1\n', "row 2, column 3: the row has 3 cells"),
        ('y,p\n1,"0.9"\n0,"', "row 3: a quoted cell is not closed"),
        ("y,p\n1,0,9\n0,0,1\n", "row 2, column 3: the row has 3 cells"),
        ("id,y,p,note\na,1,0.9,ok\nb,0,0,1,ok\nc,1,0.4,ok\n", "row 3, column 5"),
        ("id,y,p,note\na,1,0.9,\nb,0,0,1,\nc,1,0.4,\n", "row 3, column 5"),
        ("id,y,p,q\na,1,0.9,0.3\nb,0,0.2\nc,1,0.4,0.1\n", "row 3, column 'q'"),
        ("id,y,p\nTotal,1,1.0\na,1,0.9\nb,0,0.1\nc,0,0\nd,0,0\n", "row 2, column 'id': 'Total'"),
        ("y;p\n1;1,234\n0;2,500\n", "row 2, column 'p': '1,234' could have a decimal mark or a thousands"),
        ("y;p\n1;1.234\n0;2.500\n", "row 2, column 'p': '1.234' could have a decimal mark or a thousands"),
        ("y;p\n1;0,5\n0;0.25\n", "row 3, column 'p': '0.25' is among numbers with a decimal comma"),
        ("y,p\n1,12%\n0,15\n", "row 3, column 'p': '15' has no % sign"),
        ("y,p\nJosé,0.5\n".encode("cp1252"), "scores.csv is not UTF-8 text"),
        ("y,p\n1,0.5\n".encode("utf-16"), "encoding='utf-16'"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(save, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_source(save(text)).read(WANTED)


def test_total_is_data_where_it_is_an_ordinary_value(save):
    text = "surgery,y,p\nTotal,1,0.9\nPartial,0,0.25\nTotal,1,0.5\n"
    assert open_source(save(text)).read(WANTED).rows() == ROWS


def test_a_row_with_only_an_unused_cell_is_kept_as_missing(save):
    assert open_source(save("id,y,p\na,1,0.5\nb,,\n")).read(WANTED).rows() == [(1, 0.5), (None, None)]


def test_numbers_may_name_columns(save):
    assert open_source(save("y,0,1\na,0.9,0.1\nb,0.3,0.7\n")).columns == ("y", "0", "1")


def test_a_header_alone_gives_no_rows(save):
    source = open_source(save("y,p\n"))
    assert source.read(WANTED).shape == (0, 2)
    assert list(source.batches(WANTED, 10)) == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_used(save, encoding):
    source = open_source(save("y,p\nguéri,0.5\n".encode(encoding)), encoding=encoding)
    assert source.read(WANTED).rows() == [("guéri", 0.5)]


def test_an_unknown_encoding_is_refused(save):
    with pytest.raises(InputError, match="no text encoding 'klingon'"):
        open_source(save("y,p\n"), encoding="klingon")


def test_stored_rows_keep_the_text_of_cells(save):
    source = open_source(save(";y;p\n007; Yes;0,50\n\n8;NA;12%\n"))
    assert source.columns == ("column 1", "y", "p")
    assert pl.concat(source.stored(2)).rows() == [("007", " Yes", "0,50"), ("8", "NA", "12%")]


def test_a_mark_that_starts_the_first_row_is_read_alike_in_every_way(save):
    source, wanted = open_source(save("site,y\n\ufeffa,1\nb,0\n")), {"site": "key"}
    assert source.read(wanted).rows() == pl.concat(source.batches(wanted, 1)).rows()


def test_rows_are_estimated_from_the_size(save):
    assert open_source(save("id,y,p,note\n" + MANY)).estimated_rows() == pytest.approx(20_000, rel=0.1)


@settings(max_examples=25, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.tuples(st.booleans(), st.floats(allow_nan=False), st.text('ab,"\n ', max_size=6), st.booleans()),
        min_size=1,
        max_size=6,
    ),
    size=st.integers(50, 500),
)
def test_any_split_into_batches_gives_the_rows_and_their_places(save, rows, size):
    rows *= 150
    lines, places = ["y,p,note"], []
    for label, score, note, gap in rows:
        lines += [""] * gap + [f'{label:d},{score!r},"{note.replace(chr(34), 2 * chr(34))}"']
        places.append(len(lines))
    source = open_source(save("\n".join(lines)))
    expected = [(label, score) for label, score, _, _ in rows]
    assert source.read(WANTED).rows() == pl.concat(source.batches(WANTED, size)).rows() == expected
    assert source.locate(len(rows) - 1) == f"scores.csv, row {places[-1]}"
