import re

import numpy as np
import pytest

import rocpr
from examples import textbook

EXPECTED = """\
Customers: recall 0.875, precision 0.538
Dates: recall 1.000, precision 0.500
Five points, trapezoid: 0.65135
Five points, simpson: 0.67749
balanced: 260 positives, ROC AUC 0.903, trapezoids 0.898, average precision 0.898, F1 at 0.5 0.841
1:100: 11 positives, ROC AUC 0.716, trapezoids 0.054, average precision 0.067, F1 at 0.5 0.000
1:100, stratified: 7 positives, ROC AUC 0.869, trapezoids 0.228, average precision 0.243, F1 at 0.5 0.000
"""


def test_the_script_prints_the_textbook_figures(capsys):
    textbook.main()
    printed = capsys.readouterr().out
    assert printed.startswith(EXPECTED)
    assert "Constant: ROC AUC 0.500, trapezoids 0.507, average precision 0.014" in printed
    assert re.search(r"tenth of the score:( \d+){5}( 0){5}\n", printed)
    for lesson in ("about 1 row in 71", "ROC AUC flatters it", "A threshold of 0.5 flags nothing"):
        assert lesson in printed
    spreads = re.findall(r"95% from (\S+) to (\S+)", printed)
    for quoted, (low, high) in zip((0.490, 0.007), spreads, strict=True):
        assert float(low) <= quoted <= float(high)


@pytest.mark.parametrize(("method", "area"), [("trapezoid", 0.65135), ("simpson", 0.67749)])
def test_points_may_come_in_another_order(method, area):
    x, y = np.array([textbook.RECALL, textbook.PRECISION])[:, [3, 0, 4, 2, 1]]
    assert rocpr.area(x, y, method) == pytest.approx(area, abs=5e-6)
