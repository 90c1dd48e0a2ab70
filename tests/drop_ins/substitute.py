"""A pytest plugin that puts rocpr's six functions in place of scikit-learn's, before tests are collected.

    pytest -p tests.drop_ins.substitute --pyargs sklearn.metrics.tests.test_ranking

Its last line says how many cases reached them, and how often they called into scikit-learn.
"""

import functools
import sys

import pytest

import rocpr.sklearn

NAMES = ("roc_curve", "precision_recall_curve", "det_curve", "roc_auc_score", "average_precision_score", "auc")
reached, handed_back, running = set(), [], []


def _watch(frame, event, argument):
    if event == "call" and frame.f_globals.get("__name__", "").partition(".")[0] == "sklearn":
        handed_back.append(frame.f_code.co_qualname)


def _watched(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        reached.update(running)
        sys.setprofile(_watch)
        try:
            return function(*arguments, **options)
        finally:
            sys.setprofile(None)

    return call


def pytest_configure():
    # Not on import: the suite imports this file too, and would then compare rocpr with itself.
    import sklearn.metrics

    for name in NAMES:
        ours = _watched(getattr(rocpr.sklearn, name))
        for module in (sklearn.metrics, sklearn.metrics._ranking):
            setattr(module, name, ours)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    running[:] = [item.nodeid]


def pytest_unconfigure():
    print(f"{len(reached)} cases reached rocpr, which made {len(handed_back)} calls into scikit-learn")
