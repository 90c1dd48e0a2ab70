"""From scikit-learn estimators to evaluations and comparisons."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rocpr._base.errors import InputError, listing, option, plural, unknown
from rocpr._base.types import Array, IntArray
from rocpr._inputs.columns import encode, read
from rocpr._inputs.options import RowKeywords, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._results.comparison import Comparison
from rocpr._results.evaluation import Evaluation
from rocpr._results.multiclass import several_models
from rocpr.sklearn import _extra as extra

Response = Literal["predict_proba", "decision_function"] | None
_ByClass = dict[Hashable, Array]
_RESPONSES = ("predict_proba", "decision_function")
_BASELINES = ("constant", "stratified random")
_OWN_STREAM = 0x6775657373
"""Joins the seed, or the guesses could repeat the very draws that simulated labels came from."""


def evaluate(
    estimator: object,
    X: object,
    y: ArrayLike,
    *,
    response: Response = None,
    name: str | None = None,
    **options: Unpack[RowKeywords],
) -> Any:
    """Evaluate a fitted classifier on rows that it was not fitted to. Takes the options of `rocpr.evaluate`.

    Two classes give an `Evaluation`; more, or several labels a row, give a `Multiclass`. Scores are matched to
    classes by `classes_`. They come from `predict_proba` if there is one, unless `response` is
    "decision_function".

    >>> from sklearn.svm import LinearSVC
    >>> model = LinearSVC().fit([[1], [2], [7], [9]], ["fraud", "fraud", "ok", "ok"])
    >>> evaluate(model, [[0], [4], [3], [8]], ["fraud", "fraud", "ok", "ok"], positive="fraud").roc_auc()
    0.75
    """
    if options.get("lower_is_positive"):
        raise InputError("a classifier's scores already rise with the positive class. Leave out lower_is_positive.")
    name = type(estimator).__name__ if name is None else name
    result = _judge(y, {name: _scores_by_class(estimator, X, response, name)}, RowOptions.of(options))[0]
    return result.warn_if_doubtful() if isinstance(result, Evaluation) else result


def cross_compare(
    estimators: Mapping[str, object],
    X: object,
    y: ArrayLike,
    *,
    cv: object = 5,
    groups: object = None,
    response: Response = None,
    positive: Hashable = None,
    one_vs_rest: bool = False,
    weights: object = None,
    prevalence: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Comparison[Any]:
    """Cross-validate classifiers on the same folds, and compare their out-of-fold scores.

    Two models with no skill stand beside them. "constant" gives every row the same score, and "stratified
    random" guesses each class as often as it occurs.

    Args:
        estimators: Each model's name, and its estimator, which is cloned and left as it is.
        cv: A number of shuffled, stratified folds; a scikit-learn splitter; or pairs of training and test rows.
            Each row must be held out exactly once.
        groups: Which rows belong together. They stay in one fold, and intervals and tests allow for them.
        response: As for `evaluate`.
        weights: Sampling weights for the evaluation. The estimators are fitted without them.
        seed: Fixes the folds, if `cv` is a number, and the random guesses.
        n_jobs: How many fits run at once.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[k] for k in (*range(10), *range(20, 30))], [0] * 10 + [1] * 10
    >>> result = cross_compare({"bayes": GaussianNB()}, X, y)
    >>> list(result), result["bayes"].roc_auc(), result["constant"].roc_auc()
    (['bayes', 'constant', 'stratified random'], 1.0, 0.5)
    """
    extra.require("cross-validation")
    from sklearn.utils import indexable
    from sklearn.utils.parallel import Parallel, delayed

    if not isinstance(estimators, Mapping) or not estimators:
        raise InputError('name the estimators, as in {"forest": RandomForestClassifier()}.')
    if taken := [name for name in estimators if name in _BASELINES]:
        raise InputError(f"{taken[0]!r} is the name of a no-skill baseline. Give the estimator another.")
    options = RowOptions(
        positive=positive, one_vs_rest=one_vs_rest, weights=weights, prevalence=prevalence, cluster=groups
    )
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    baselines = _baselines(labels, seed)
    _judge(y, baselines, options)  # so that bad labels or options are refused before the slow part
    X, labels = indexable(X, labels)
    splits = _splits(cv, X, labels, groups, seed)
    order = np.concatenate([test for _, test in splits]).argsort()

    models = {}
    for name, estimator in estimators.items():
        fits = (delayed(_fit_and_score)(estimator, X, labels, *split, response, name) for split in splits)
        folds = Parallel(n_jobs)(fits)
        classes = baselines["constant"]
        if lacking := [label for label in classes if any(label not in fold for fold in folds)]:
            raise InputError(
                f"a fold's training rows have no {lacking[0]!r}, so {name!r} cannot score that class. "
                "Use stratified folds, or merge or leave out rare classes."
            )
        models[str(name)] = {label: np.concatenate([fold[label] for fold in folds])[order] for label in classes}
    members = _judge(y, models | baselines, options)
    for member in members[: len(models)]:
        if isinstance(member, Evaluation):
            member.warn_if_doubtful()
    return Comparison(members)


def _scores_by_class(estimator: object, X: object, response: Response, name: str) -> _ByClass:
    """Scores that rise with each class; or, where a row can have several labels, with each label by its index."""
    if response is not None and response not in _RESPONSES:
        raise unknown("response", response, _RESPONSES)
    wanted = _RESPONSES if response is None else (response,)
    if not hasattr(estimator, "classes_"):
        raise InputError(f"{name!r} has no classes_, so it is not a fitted classifier. Call its fit method first.")
    if (method := next((each for each in wanted if hasattr(estimator, each)), None)) is None:
        raise InputError(f"{name!r} has no {listing(wanted, last='or')}, so it gives no scores to rank rows by.")
    scores, classes = getattr(estimator, method)(X), estimator.classes_
    if np.ndim(classes[0]):  # each label has its own classes
        if any(list(own) != [0, 1] for own in classes):
            raise InputError(f"{name!r} has several outputs, and not all are 0 or 1. Evaluate one at a time.")
        columns = [each[:, 1] for each in scores] if isinstance(scores, list) else np.asarray(scores).T
        return dict(enumerate(columns))
    scores, classes = np.asarray(scores), np.asarray(classes).tolist()
    if len(classes) == 2 and scores.size == len(scores):  # one column, which rises with the second class
        rising = scores.ravel()
        return {classes[0]: -rising if method == "decision_function" else 1 - rising, classes[1]: rising}
    if method == "decision_function" and _scores_pairs(estimator):
        raise InputError(f"{name!r} scores pairs of classes. Set its decision_function_shape to 'ovr'.")
    return dict(zip(classes, scores.T, strict=True))


def _scores_pairs(estimator: object) -> bool:
    """Three classes make three pairs, so the shape of the scores would not tell."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if hasattr(estimator, "steps"):
        return _scores_pairs(estimator.steps[-1][1])
    return getattr(estimator, "decision_function_shape", None) == "ovo"


def _judge(y: ArrayLike, models: Mapping[str, _ByClass], options: RowOptions) -> list[Any]:
    classes = list(next(iter(models.values())))
    if np.shape(y)[1:] not in ((), (1,)):
        classes = list(getattr(y, "columns", classes))
        by_name = {name: dict(zip(classes, scores.values(), strict=True)) for name, scores in models.items()}
        return several_models(y, by_name, classes, options)
    if len(classes) > 2 and not options.one_vs_rest:
        return several_models(y, models, classes, options)
    found = prepare(y, {}, options).classes
    if strays := [label for label in (found[:1] if options.one_vs_rest else found) if label not in classes]:
        raise InputError(
            f"the labels include {strays[0]!r}, but the model's classes are {listing(list(map(repr, classes)))}. "
            "Give the labels in the form that it was fitted to."
        )
    rows = prepare(y, {name: scores[found.positive] for name, scores in models.items()}, options).owned()
    return [Evaluation.of(rows, name) for name in models]


def _baselines(labels: Array, seed: int) -> dict[str, _ByClass]:
    """Made once for all rows. A constant from each fold's training rows would vary, against the held-out labels."""
    marks: _ByClass
    if labels.ndim == 2:
        marks = dict(enumerate(labels.T == 1))
    else:
        codes, classes = encode(read(labels, "y"))
        marks = {label: codes == classes.index(label) for label in sorted(classes, key=lambda c: (str(type(c)), c))}
    shuffled = np.random.default_rng([seed, _OWN_STREAM]).permutation(len(labels))
    constant = {label: np.full(len(labels), rows.mean()) for label, rows in marks.items()}
    guesses = {label: rows[shuffled].astype(float) for label, rows in marks.items()}
    return dict(zip(_BASELINES, (constant, guesses), strict=True))


def _splits(cv: object, X: object, labels: Array, groups: object, seed: int) -> list[tuple[IntArray, IntArray]]:
    from sklearn import model_selection as selection

    if isinstance(cv, int | np.integer):
        plain = selection.KFold if groups is None else selection.GroupKFold
        stratified = selection.StratifiedKFold if groups is None else selection.StratifiedGroupKFold
        cv = (stratified if labels.ndim == 1 else plain)(cv, shuffle=True, random_state=seed)
    clusters = None if groups is None else encode(read(groups, "groups"))[0]
    numbers = np.arange(len(labels))
    pairs = selection.check_cv(cv, labels, classifier=True).split(X, labels, clusters)
    splits = [(numbers[train], numbers[test]) for train, test in pairs]
    times = np.bincount(np.concatenate([test for _, test in splits]), minlength=len(labels))
    if wrong := int(np.count_nonzero(times != 1)):
        raise InputError(
            f"cv must hold out each row exactly once, and does not for {plural(wrong, 'row')}. "
            f"Use {option('cv', 5)}, or a splitter such as StratifiedKFold."
        )
    members = numbers if clusters is None else clusters
    if any(np.isin(members[test], members[train]).any() for train, test in splits):
        raise InputError(
            f"cv puts a {'row' if clusters is None else 'group'} on both sides of a split, which flatters the models. "
            f"Use {option('cv', 5)}, or a splitter such as StratifiedGroupKFold."
        )
    return splits


def _fit_and_score(
    estimator: object, X: object, labels: Array, train: IntArray, test: IntArray, response: Response, name: str
) -> _ByClass:
    """Not `cross_val_predict`, which renumbers the labels, so that a `class_weight` can reach the wrong class."""
    from sklearn import clone
    from sklearn.utils import _safe_indexing, get_tags

    train_rows, test_rows = _safe_indexing(X, train), _safe_indexing(X, test)
    if get_tags(estimator).input_tags.pairwise:
        train_rows, test_rows = _safe_indexing(train_rows, train, axis=1), _safe_indexing(test_rows, train, axis=1)
    return _scores_by_class(clone(estimator).fit(train_rows, labels[train]), test_rows, response, name)
