import contextlib
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from scipy.spatial import KDTree

import rocpr
from rocpr import plot
from rocpr._base.display import number
from rocpr.plot import _terminal as terminal
from rocpr.plot import _traces as traces
from rocpr.plot._scores import score_axis
from tests.plot import cases
from tests.support import binormal

KINDS = sorted(set(plot.__all__) - {"save"})
awkward = pytest.mark.parametrize("case", cases.AWKWARD)


def legend(ax):
    return [each.get_text().replace("\n", " ") for each in ax.get_legend().get_texts()]


def line(ax, start):
    return next(each for each in ax.lines if each.get_label().startswith(start))


def words_in(axes, folder):
    plot.save(axes, folder / "figure.svg")
    return " ".join(each.text or "" for each in ElementTree.parse(folder / "figure.svg").iterfind(".//{*}text"))


def assert_laid_out(axes):
    """All lies within the figure, and no panel's text runs into another's or into its legend."""
    figure = np.ravel(axes)[0].figure
    figure.draw_without_rendering()
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    for place, (ax, box) in enumerate(zip(figure.axes, boxes, strict=True)):
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4
        assert not box.count_overlaps(boxes[:place])
        assert min(ax.bbox.size) > 0.8 * figure.dpi
        if ax.get_legend():
            assert ax.get_legend().get_window_extent().y1 < ax.xaxis.label.get_window_extent().y0


@awkward
def test_the_lines_are_the_curves_and_the_legend_has_their_areas(case):
    ev = cases.AWKWARD[case]()
    roc, pr = plot.curves(ev)
    np.testing.assert_allclose(line(roc, ev.name).get_data(), [ev.roc().x, ev.roc().y])
    recall, precision = line(pr, ev.name).get_data()
    assert (line(pr, ev.name).get_drawstyle(), recall[0], precision[0]) == ("steps-pre", 0, ev.pr().y[0])
    assert np.diff(recall) @ precision[1:] == pytest.approx(ev.average_precision())
    assert list(line(pr, "No skill").get_ydata()) == [ev.prevalence] * 2
    for ax, area in ((roc, ev.estimate("roc_auc")), (pr, ev.estimate("average_precision"))):
        assert legend(ax)[0] == f"{ev.name}: {number(area.value)} ({area.span()})"


@awkward
def test_each_class_fills_the_histogram_and_the_threshold_lies_on_its_axis(case):
    ev = cases.AWKWARD[case]()
    axis = score_axis(ev)
    assert [axis.positives.sum(), axis.negatives.sum()] == pytest.approx([1, 1])
    assert (axis.right > axis.left).all()
    ax = plot.histogram(ev, point="f1")
    assert ax.get_xlim()[0] <= line(ax, "Score").get_xdata()[0] <= ax.get_xlim()[1]
    assert ax.get_ylim()[1] < 1.1 * max(axis.positives.max(), axis.negatives.max())
    assert str(ev.best("f1").threshold) in legend(ax)[-1]


@awkward
def test_measures_are_those_of_each_threshold(case):
    ev = cases.AWKWARD[case]()
    drawn = line(plot.thresholds(ev, measures=["recall"]), "Recall")
    assert drawn.get_drawstyle() == "steps-post"
    np.testing.assert_allclose(drawn.get_ydata()[:-1], ev.roc().y)
    assert np.isfinite(drawn.get_xdata()).all()
    assert len(set(drawn.get_xdata())) >= len(ev.roc()) / 2


@pytest.mark.parametrize("case", ["ratings", "lower ratings"])
def test_ratings_get_a_bar_for_each_level_that_the_threshold_does_not_split(case):
    ev = cases.AWKWARD[case]()
    axis, is_lower = score_axis(ev), case.startswith("lower")
    for level in axis.levels:
        cut = axis.cut(level, is_lower)
        flagged = axis.right < cut if is_lower else axis.left > cut
        assert axis.positives[flagged].sum() == pytest.approx(ev.at(level).recall)
    assert len(axis.levels) == len(ev.roc()) - 1


def test_huge_integers_keep_their_bins_apart():
    small = cases.rescored(lambda scores: (scores * 50).astype(np.int64))
    axis = score_axis(cases.AWKWARD["huge integers"]())
    expected = small.histogram(np.append(axis.left, axis.right[-1]) + (axis.origin - 2**62))
    np.testing.assert_allclose(axis.positives, expected.positives / small.positives)


@pytest.mark.parametrize("kind", KINDS)
def test_long_names_fit_and_markup_stays_text(kind, tmp_path):
    axes = getattr(plot, kind)(cases.comparison([cases.MARKUP[1], "A_VERY_LONG_NAME" * 5]), title="$5 or $6")
    assert_laid_out(axes)
    words = words_in(axes, tmp_path)
    assert "_$x^$ & <b>\\$y</b>" in words
    assert "$5 or $6" in words


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("result", [cases.groups, cases.folds, cases.classes])
def test_every_figure_takes_slices_folds_and_classes(kind, result):
    result, axes = (found := result()), np.ravel(getattr(plot, kind)(found))
    if kind in ("thresholds", "histogram", "confusion"):
        assert [ax.get_title() for ax in axes] == list(map(str, result))
    elif kind == "slices":
        assert [each.get_text() for each in axes[0].get_yticklabels()][: len(result)] == list(map(str, result))
    elif isinstance(result, rocpr.Folds) and kind in ("roc", "pr", "curves"):
        spread = result.spread("average_precision" if kind == "pr" else "roc_auc")
        assert legend(axes[0])[0] == f"scores: {number(spread.mean)} ± {number(spread.sd)}"
    else:
        assert [each.partition(":")[0] for each in legend(axes[0])[: len(result)]] == list(map(str, result))


def test_eight_models_fit_in_eight_colours():
    axes = plot.curves(cases.comparison([f"model {k}" for k in range(8)]), point="f1", iso_f1=True, log_fpr=True)
    assert_laid_out(axes)
    assert len({line(axes[0], f"model {k}").get_color() for k in range(8)}) == 8
    assert [ax.get_xscale() for ax in axes] == ["log", "linear"]


@pytest.mark.parametrize("kind", ["roc", "pr"])
def test_thinning_moves_no_point_by_more_than_the_tolerance(kind, monkeypatch):
    monkeypatch.setattr(traces, "_USUALLY_ENOUGH", 1000)
    ev = rocpr.evaluate(*binormal(200_000, 0.01))
    drawn, whole = line(getattr(plot, kind)(ev), ev.name).get_xydata(), ev.curve(kind)
    assert len(drawn) < len(whole) / 4
    assert KDTree(drawn).query(np.column_stack([whole.x, whole.y]), p=np.inf)[0].max() <= traces.TOLERANCE


def test_a_tie_bends_on_a_lift_curve():
    ev = cases.AWKWARD["ratings"]()
    share, lift = line(plot.lift(ev), ev.name).get_data()
    assert np.interp(0.5, share, lift) == pytest.approx(ev.top(share=0.5).at_k.lift, rel=1e-5)


def test_bands_and_points_are_the_librarys():
    ev = cases.model()
    ax = plot.pr(ev, band="simultaneous", level=0.9, seed=3, point=lambda each: each.top(50))
    band, heights = ev.band("pr", simultaneous=True, level=0.9, seed=3), ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(heights) == {*band.low, *band.high}
    assert line(ax, "Score").get_xydata().tolist() == [[ev.top(50).recall, ev.top(50).precision]]


def test_a_point_chosen_on_other_rows_gives_only_its_threshold():
    chosen, ev = cases.model(200).best("f1"), cases.model()
    ax = plot.roc(ev, point=chosen)
    assert line(ax, "Score").get_ydata() == [ev.at(chosen.threshold).recall]
    assert f"Score ≥ {chosen.threshold}" in legend(ax)


def test_the_confusion_matrix_has_the_weighted_counts():
    ev = cases.model(weights=np.arange(400) % 2 + 1)
    at, cells = ev.at(0.5), [each.get_text().split()[0] for each in plot.confusion(ev).texts]
    assert cells == [str(size) for size in (at.tp, at.fn, at.fp, at.tn)]


def test_slices_show_their_intervals_and_their_own_no_skill():
    groups = cases.groups()
    ax, table = plot.slices(groups, area="average_precision"), groups.table()[:2]
    ends = np.array(ax.collections[0].get_segments()[:2])[:, :, 0]
    np.testing.assert_allclose(ends, table.select("average_precision_low", "average_precision_high"))
    np.testing.assert_allclose(line(ax, "No skill").get_xdata()[:2], table["prevalence"])
    assert [each.get_text() for each in ax.texts] == ["undefined: one class"]


def test_worth_is_drawn_from_the_librarys_curves():
    ev = cases.model()
    np.testing.assert_array_equal(line(plot.cost(ev), ev.name).get_ydata(), ev.cost_curve().y)
    np.testing.assert_array_equal(line(plot.decision(ev), ev.name).get_ydata(), ev.net_benefit().model)
    np.testing.assert_array_equal(line(plot.reliability(ev, bins=4), ev.name).get_ydata(), ev.reliability(4).observed)


def test_calls_share_the_users_axes_and_leave_the_style_alone(tmp_path):
    before, (_, ax) = dict(matplotlib.rcParams), pyplot.subplots()
    for ev in cases.comparison(["_old", "new"]).values():
        assert plot.roc(ev, ax=ax) is ax
    assert [each.partition(":")[0].strip("\u200b") for each in legend(ax)] == ["_old", "new", "No skill"]
    assert ax.lines[0].get_color() != line(ax, "new").get_color()
    plot.save(ax, tmp_path / "roc.pdf")
    assert dict(matplotlib.rcParams) == before
    assert len(pyplot.get_fignums()) == 1


def test_models_with_one_name_are_all_drawn():
    assert [each.partition(":")[0] for each in legend(plot.gain([cases.model(), cases.model(200)]))[:2]] == [
        "scores",
        "scores (2)",
    ]


@pytest.mark.parametrize("is_own", [True, False])
def test_a_figure_of_approximate_results_always_says_so(is_own, tmp_path):
    ax = plot.pr({"renamed": cases.without_rows(approximate=True)}, pyplot.gca() if is_own else None, notes=False)
    assert "are approximate" in words_in(ax, tmp_path)


def test_notes_tell_of_what_is_not_drawn(tmp_path):
    assert "No curve for 'c'" in words_in(plot.roc(cases.groups()), tmp_path)
    assert "No curve" not in words_in(plot.roc(cases.groups(), notes=False), tmp_path)
    assert "undefined (nothing flagged)" in words_in(plot.pr(cases.model(), point=2), tmp_path)
    mixed = {"probabilities": cases.model(), "ratings": cases.AWKWARD["ratings"]()}
    assert "For 'ratings', net benefit needs" in words_in(plot.decision(mixed), tmp_path)


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_the_same_figure_gives_the_same_bytes(suffix, tmp_path):
    for name in "ab":
        plot.save(plot.roc(cases.model()), tmp_path / f"{name}{suffix}", dpi=50)
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()
    assert b"/Type3" not in (tmp_path / f"a{suffix}").read_bytes()


def test_letters_that_the_font_lacks_are_one_warning(tmp_path):
    ax = plot.roc(cases.model(name="模型"))
    assert "模型" in words_in(ax, tmp_path)
    with pytest.warns(rocpr.DataWarning, match="font lacks") as caught:
        plot.save(ax, tmp_path / "roc.png", dpi=50)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.roc([0, 1, 1]), "needs a result, not a value of type int"),
        (lambda: plot.roc([]), "no curve to draw"),
        (lambda: plot.roc([cases.model()] * 25), "25 curves cannot be told apart"),
        (lambda: plot.roc(cases.model(), band="wide"), "band must be"),
        (lambda: plot.roc(cases.folds(), band=True), "draw the rows pooled"),
        (lambda: plot.roc(cases.model(), pyplot.gca(), size=(3, 3)), "Leave one out"),
        (lambda: plot.roc(cases.model(), size=(0, 3)), "from 1 to 200 inches"),
        (lambda: plot.curves(cases.model(), pyplot.gca()), "2 panels"),
        (lambda: plot.confusion(cases.AWKWARD["ratings"]()), "say which threshold"),
        (lambda: plot.reliability(cases.AWKWARD["ratings"]()), "needs scores that are probabilities"),
        (lambda: plot.histogram(cases.AWKWARD["lower"](), scale="log"), "do not fit on a log scale"),
        (lambda: plot.histogram(cases.rescored(lambda scores: scores * 1e307)), "do not fit on an axis"),
        (lambda: plot.slices(cases.groups(), area="f1"), "no area 'f1'"),
    ],
)
def test_bad_requests_are_refused(draw, message):
    with pytest.raises(rocpr.InputError, match=message):
        draw()


def test_the_terminal_shows_both_curves_and_keeps_names_as_text():
    models = cases.comparison(["old", "new\x1b[2J"])
    drawn = terminal.draw(models, width=70, colour=False)
    assert "\x1b" not in drawn
    assert f"oo new\\x1b[2J: ROC AUC {number(list(models.values())[1].roc_auc())}" in drawn
    picture = drawn.splitlines()[:-3]
    assert max(map(len, picture)) == 70
    for half in (slice(35), slice(35, 70)):
        assert sum(row[half].count("o") for row in picture[1:-1]) > 20
    assert "\x1b[38;5;" in terminal.draw(models, colour=True)


def test_the_terminal_and_the_page_do_not_load_matplotlib():
    script = (
        "import rocpr.plot._terminal as t, rocpr, sys; t.draw(rocpr.evaluate([0, 1], [1, 2])); rocpr.report.write;"
        "print('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(("shift", "is_inside"), [(2.0, True), (-1.0, False)])
def test_a_figure_of_fixed_size_keeps_its_legend_inside_only_where_it_hides_no_curve(shift, is_inside):
    labels, scores = binormal(4000, shift=shift, seed=3)
    with warnings.catch_warnings(action="ignore", category=rocpr.DataWarning):
        models = rocpr.compare(
            labels, {name: scores + k * labels / 20 for k, name in enumerate(("one", "two", "three"))}
        )
    with contextlib.nullcontext() if is_inside else pytest.warns(rocpr.DataWarning, match="Try a size of 3.5 by"):
        ax = rocpr.plot.roc(models, point="youden", size=(3.5, 3.5))
    ax.figure.draw_without_rendering()
    assert ax.bbox.overlaps(ax.get_legend().get_window_extent()) == is_inside
    assert sum("Youden" in text.get_text() for text in ax.get_legend().get_texts()) == 1
