"""Scorers for `cross_validate`, `GridSearchCV` and whatever else takes `scoring=`."""

from collections.abc import Callable

from rocpr._base.errors import unknown
from rocpr.sklearn import _extra as extra
from rocpr.sklearn._areas import average_precision_score, roc_auc_score

_ANY_SCORE = ("decision_function", "predict_proba")
_OF_CLASSES = {"score_func": roc_auc_score, "response_method": "predict_proba"}
_SCORERS: dict[str, dict[str, object]] = {
    "roc_auc": {"score_func": roc_auc_score, "response_method": _ANY_SCORE},
    "average_precision": {"score_func": average_precision_score, "response_method": _ANY_SCORE},
} | {
    f"roc_auc_{scheme}{suffix}": _OF_CLASSES | {"multi_class": scheme, "average": average}
    for scheme in ("ovr", "ovo")
    for suffix, average in (("", "macro"), ("_weighted", "weighted"))
}


def scorer(name: str, **options: object) -> Callable[..., float]:
    """What scikit-learn's `scoring=name` does, computed by rocpr. `options` go to the metric.

    The names are "roc_auc", "average_precision", and for more than two classes "roc_auc_ovr", "roc_auc_ovo",
    "roc_auc_ovr_weighted" and "roc_auc_ovo_weighted".

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [4], [3], [8]], [0, 0, 1, 1]
    >>> scorer("roc_auc")(LogisticRegression().fit(X, y), X, y)
    0.75
    """
    if name not in _SCORERS:
        raise unknown("scorer", name, _SCORERS)
    extra.require("a scorer")
    from sklearn.metrics import make_scorer

    made: Callable[..., float] = make_scorer(**_SCORERS[name] | options)
    return made
