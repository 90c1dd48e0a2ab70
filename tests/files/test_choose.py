import pytest

from rocpr._base.errors import InputError
from rocpr._io.choose import choose_columns
from rocpr._io.source import open_source


@pytest.mark.parametrize("index", ["", "Unnamed: 0", "patient_id", "n"])
def test_sole_candidates_are_used_and_noted(save, index):
    source = open_source(save(f"{index},name,y,p\n1,Al,Good,0.3\n2,Bo,poor,0.2\n3,Cy,Poor,0.4\n"))
    label, scores, notes = choose_columns(source, None, [])
    assert (label, scores) == ("y", ["p"])
    assert "'y' as the label" in notes[0]
    assert "'p' as the score" in notes[1]


def test_named_columns_are_resolved_without_notes(save):
    assert choose_columns(open_source(save("Y,P,Q\n")), "y", ["q", "p"]) == ("Y", ["Q", "P"], [])


def test_several_candidates_are_listed_unless_taken(save):
    source = open_source(save("y,sex,p,w\n1,m,0.9,2.5\n0,f,0.6,1.5\n1,f,0.4,3\n"))
    with pytest.raises(InputError, match="the label could be column 'y' or 'sex'"):
        choose_columns(source, None, ["p"])
    with pytest.raises(InputError, match="the score could be column 'p' or 'w'"):
        choose_columns(source, "y", [])
    assert choose_columns(source, None, [], taken=["sex", "w"])[:2] == ("y", ["p"])


def test_a_rare_class_is_told_from_a_constant(save):
    rows = "".join(f"forest,0,0.{row}\n" for row in range(2_000))
    assert choose_columns(open_source(save(f"model,y,p\n{rows}forest,1,0.9\n")), None, [])[:2] == ("y", ["p"])


@pytest.mark.parametrize(
    ("label", "scores", "message"),
    [
        ("y", [], "no column is clearly the score"),
        ("y", ["y"], "both the label and a score"),
        ("y", ["name", "Name"], "given twice"),
    ],
)
def test_choices_that_cannot_work_are_refused(save, label, scores, message):
    with pytest.raises(InputError, match=message):
        choose_columns(open_source(save("name,y\nAl,1\nBo,0\nCy,1\n")), label, scores)
