import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import rocpr
from rocpr._base.display import count, percent
from tests.plot import cases

CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")]

COUNTS, RATES = ("tp", "fp", "fn", "tn"), ("precision", "recall", "fpr")
READ = """() => ({
  rule: $("rule").textContent,
  sentence: $("sentence").textContent,
  dots: ["roc", "pr"].flatMap((id) => [$(id).data.at(-1).x[0], $(id).data.at(-1).y[0]]),
  values: Object.fromEntries([...document.querySelectorAll("data")].map((each) => [each.id, Number(each.value)])),
  shown: Object.fromEntries([...document.querySelectorAll("data")].map((each) => [each.id, each.textContent])),
})"""
SWEEP = f"""(step) => curves[first].stops.flatMap((_, stop, all) => {{
  if (stop % step && stop < all.length - 1) return [];
  $("slider").value = stop;
  $("slider").dispatchEvent(new Event("input"));
  return [({READ})()];
}})"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report. Afterwards, nothing may have been logged, and nothing but the file asked for."""
    page, logged, requested = browser.new_page(offline=True), [], []
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", logged.append)
    page.on("request", lambda request: requested.append(request.url))
    path = tmp_path / "report.html"

    def show(result, **options):
        page.goto(rocpr.report.write(result, path, **options).as_uri())
        return page

    yield show
    page.close()
    assert not logged
    assert requested == [path.as_uri()]


def point_of(ev, rule):
    if rule == "Flag nothing":
        return rocpr.confusion(tp=0, fp=0, fn=ev.positives, tn=ev.negatives)
    if rule == "Flag everything":
        return rocpr.confusion(tp=ev.positives, fp=ev.negatives, fn=0, tn=0)
    *_, sign, text = rule.split()
    assert sign == ("≤" if ev.count_table.weighting.lower_is_positive else "≥")
    return ev.at(int(text) if text.isdecimal() else float(text))


def assert_shows(seen, ev):
    at = point_of(ev, seen["rule"])
    np.testing.assert_allclose([seen["values"][k] for k in COUNTS + RATES], [at[k] for k in COUNTS + RATES], 1e-12)
    np.testing.assert_allclose(seen["dots"], [at.fpr, at.recall, at.recall, at.precision], 1e-12)
    for name in COUNTS + RATES:
        # A value exactly halfway may round either way.
        near = {(count if name in COUNTS else percent)(at[name] * nudge) for nudge in (1, 1 - 1e-12, 1 + 1e-12)}
        assert seen["shown"][name] in near


@pytest.mark.parametrize(
    ("case", "step"), [("plain", 1), ("weights", 9), ("lower infinite", 9), ("huge integers", 9), ("ratings", 1)]
)
def test_the_sliders_figures_are_the_librarys(case, step, opened):
    ev = cases.AWKWARD[case]()
    stops = opened(ev).evaluate(SWEEP, step)
    assert len({seen["rule"] for seen in stops}) == len(stops) > 5
    for seen in stops:
        assert_shows(seen, ev)


def test_another_prevalence_moves_precision_and_leaves_the_roc_curve(opened):
    page = opened(cases.rescored(np.asarray))
    curve = "(id) => [$(id).data.at(-2).x, $(id).data.at(-2).y]"
    before, rare = page.evaluate(curve, "roc"), cases.rescored(np.asarray, prevalence=0.002)
    page.fill("#prevalence", "0.2")
    assert page.evaluate(curve, "roc") == before
    np.testing.assert_allclose(page.evaluate(curve, "pr")[1][1:], rare.pr().y, rtol=1e-3)
    assert page.evaluate("$('pr').data[0].y") == [0.002, 0.002]

    page.fill("#fn-cost", "400")
    page.click("#cheapest")
    assert_shows(seen := page.evaluate(READ), rare)
    at = point_of(rare, seen["rule"])
    per_row = 10_000 / sum(at.counts)
    assert seen["values"]["cost"] == pytest.approx((at.fp + 400 * at.fn) * per_row)
    assert seen["values"]["cost"] == min(each["values"]["cost"] for each in [seen, *page.evaluate(SWEEP, 7)])
    flagged, right = round(at.flagged * per_row), round(at.tp * per_row)
    assert seen["sentence"].startswith(f"Of every 10,000 rows, {flagged:,} are flagged and {right} of those are right.")

    page.fill("#prevalence", "100")
    assert "above 0 and below 100" in page.inner_text("#supposing")
    page.click("#reset")
    assert_shows(page.evaluate(READ), cases.rescored(np.asarray))


def test_it_works_by_keyboard(opened):
    models = cases.comparison()
    page = opened(models)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    ev = min(models.values(), key=lambda each: each.average_precision())
    assert page.evaluate(READ)["rule"].endswith(str(ev.best("f1").threshold))
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate(READ)["rule"].endswith("≥ 0.5")
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert_shows(seen := page.evaluate(READ), ev)
    assert seen["values"]["recall"] < ev.at(0.5).recall


def test_markup_stays_text_and_the_page_fits_a_phone_and_paper(opened):
    names = [*cases.MARKUP, "a_very_long_name" * 6]
    slices = {names[0]: cases.groups(names)}
    page = opened(cases.comparison(names), slices=slices, title=names[0], notes=names, command=names[0])
    assert page.title() == names[0]
    assert page.locator("#curves label").all_text_contents() == names
    for section in ("#summary", "#differences", "#slices"):
        assert all(name in page.inner_text(section) for name in names)
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 3]

    spills = """() => [...document.querySelectorAll(".chart, .main-svg, .panel, p, .areas, .matrix")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth).length"""
    page.set_viewport_size({"width": 340, "height": 640})
    page.wait_for_function("() => $('roc').layout.width < 340")
    assert (page.evaluate(spills), page.evaluate("document.documentElement.scrollWidth")) == (0, 340)
    page.emulate_media(media="print")
    assert page.evaluate(spills) == 0
    assert page.is_visible("#rule")
    assert not page.is_visible("#slider")


def test_each_class_has_its_own_prevalence(opened):
    classes = cases.classes([f"class {k}" for k in range(10)])
    page = opened(classes)
    page.fill("#prevalence", "50")
    page.get_by_label("class 3").check()
    assert_shows(page.evaluate(READ), classes["class 3"])
