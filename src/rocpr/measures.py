"""Every measure of a confusion matrix, in one registry.

A measure is one vectorised function of the four counts. Curves, threshold choice, intervals, the command line
and the manual's table all read the registry, so a measure added here is added everywhere.

Formulas use ratios, never products of counts, so that huge or tiny weights neither overflow nor vanish.
"""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from rocpr._base.errors import unknown
from rocpr._base.types import FloatArray

Better = Literal["higher", "lower", None]


class Confusion(NamedTuple):
    """The four counts, as numbers or as arrays."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    def scaled(self, positive: float | FloatArray, negative: float | FloatArray) -> "Confusion":
        """With each class's counts multiplied by its factor."""
        if type(negative) is float and positive == negative == 1:
            return self
        return Confusion(self.tp * positive, self.fp * negative, self.fn * positive, self.tn * negative)


class Counts(Protocol):
    """A `Confusion` as a formula sees it, with each count an array."""

    @property
    def tp(self) -> FloatArray: ...
    @property
    def fp(self) -> FloatArray: ...
    @property
    def fn(self) -> FloatArray: ...
    @property
    def tn(self) -> FloatArray: ...


Share = tuple[FloatArray, FloatArray]
"""The counts that a proportion holds, and the rest of its denominator."""
Formula = Callable[[Counts], FloatArray]
Split = Callable[[Counts], Share]


class Measure(NamedTuple):
    name: str
    display: str
    aliases: tuple[str, ...]
    better: Better
    formula: Formula
    definition: str
    source: str = ""
    bounds: tuple[float, float] = (0.0, 1.0)
    split: Split | None = None
    """Set only for a proportion."""

    def __call__(self, counts: Counts) -> Any:
        """The measure's value: NaN where it is undefined."""
        if not isinstance(counts.tp, np.ndarray):
            counts = Confusion(*(np.asarray(count, float) for count in (counts.tp, counts.fp, counts.fn, counts.tn)))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self.formula(counts)


MEASURES: dict[str, Measure] = {}
COUNTS = ("flagged", *Confusion._fields)
"""The measures that are numbers of rows."""
_BY_ANY_NAME: dict[str, Measure] = {}
_CLINICAL = {"sensitivity": "Sensitivity", "ppv": "Positive predictive value"}
"""Aliases that results repeat, as their users do not think in the usual names."""
_COUNT, _SIGNED = (0.0, np.inf), (-1.0, 1.0)


def measure(
    name: str,
    display: str,
    *,
    better: Better,
    aliases: tuple[str, ...] = (),
    source: str = "",
    bounds: tuple[float, float] = (0.0, 1.0),
    split: Split | None = None,
) -> Callable[[Formula], Formula]:
    """Register a formula. Its docstring is its definition in the manual."""

    def register(formula: Formula) -> Formula:
        definition = " ".join((formula.__doc__ or "").split())
        MEASURES[name] = Measure(name, display, aliases, better, formula, definition, source, bounds, split)
        _BY_ANY_NAME.update(dict.fromkeys((name, *aliases), MEASURES[name]))
        return formula

    return register


def proportion(name: str, display: str, *, better: Better, aliases: tuple[str, ...] = ()) -> Callable[[Split], Formula]:
    """Register a share, given as its part and the rest. This is what earns it Wilson and exact intervals."""

    def register(split: Split) -> Formula:
        def share(c: Counts) -> FloatArray:
            part, rest = split(c)
            return part / (part + rest)

        share.__doc__ = split.__doc__
        return measure(name, display, better=better, aliases=aliases, split=split)(share)

    return register


def find(name: object) -> Measure | None:
    """The measure with this name or alias. "f2", "f0.5" and so on name F-beta."""
    key = re.sub(r"[ -](?=.)", "_", str(name).strip().lower())
    if key not in _BY_ANY_NAME and re.fullmatch(r"f\d{1,6}(\.\d+)?", key):
        return f_beta(float(key[1:]))
    return _BY_ANY_NAME[key]._replace(display=_CLINICAL[key]) if key in _CLINICAL else _BY_ANY_NAME.get(key)


def lookup(name: object) -> Measure:
    """As `find`, but an unknown name is an error that offers the nearest ones."""
    if (found := find(name)) is None:
        raise unknown("measure", name, MEASURES)
    return found


def f_beta(beta: float) -> Measure:
    """F-beta, for which recall matters `beta` times as much as precision."""
    name = f"f{beta:g}"
    return MEASURES["f1"]._replace(name=name, display=name.upper(), aliases=(), formula=lambda c: _f_score(c, beta))


def _f_score(c: Counts, beta: float) -> FloatArray:
    return c.tp / (c.tp + c.fp / (1 + beta**2) + c.fn * (beta**2 / (1 + beta**2)))


def _total(c: Counts) -> FloatArray:
    return c.tp + c.fp + c.fn + c.tn


@measure("tp", "True positives", better="higher", aliases=("true_positives",), bounds=_COUNT)
def tp(c: Counts) -> FloatArray:
    """Positives that are flagged."""
    return c.tp


@measure("fp", "False positives", better="lower", aliases=("false_positives",), bounds=_COUNT)
def fp(c: Counts) -> FloatArray:
    """Negatives that are flagged."""
    return c.fp


@measure("fn", "False negatives", better="lower", aliases=("false_negatives",), bounds=_COUNT)
def fn(c: Counts) -> FloatArray:
    """Positives that are not flagged."""
    return c.fn


@measure("tn", "True negatives", better="higher", aliases=("true_negatives",), bounds=_COUNT)
def tn(c: Counts) -> FloatArray:
    """Negatives that are not flagged."""
    return c.tn


@measure("flagged", "Rows flagged", better=None, aliases=("alerts",), bounds=_COUNT)
def flagged(c: Counts) -> FloatArray:
    """tp + fp."""
    return c.tp + c.fp


@proportion("share_flagged", "Share flagged", better=None, aliases=("alert_rate", "rpp"))
def share_flagged(c: Counts) -> Share:
    """Share of all rows that are flagged."""
    return c.tp + c.fp, c.fn + c.tn


@proportion("precision", "Precision", better="higher", aliases=("ppv",))
def precision(c: Counts) -> Share:
    """Share of flagged rows that are positive. Undefined when nothing is flagged."""
    return c.tp, c.fp


@proportion("recall", "Recall", better="higher", aliases=("sensitivity", "tpr"))
def recall(c: Counts) -> Share:
    """Share of positives that are flagged."""
    return c.tp, c.fn


@proportion("specificity", "Specificity", better="higher", aliases=("tnr",))
def specificity(c: Counts) -> Share:
    """Share of negatives that are not flagged."""
    return c.tn, c.fp


@proportion("fpr", "False positive rate", better="lower", aliases=("false_positive_rate", "fallout"))
def fpr(c: Counts) -> Share:
    """Share of negatives that are flagged."""
    return c.fp, c.tn


@proportion("fnr", "False negative rate", better="lower", aliases=("false_negative_rate", "miss_rate"))
def fnr(c: Counts) -> Share:
    """Share of positives that are not flagged."""
    return c.fn, c.tp


@proportion("npv", "Negative predictive value", better="higher")
def npv(c: Counts) -> Share:
    """Share of unflagged rows that are negative. Undefined when everything is flagged."""
    return c.tn, c.fn


@proportion("fdr", "False discovery rate", better="lower", aliases=("false_discovery_rate",))
def fdr(c: Counts) -> Share:
    """Share of flagged rows that are negative. Undefined when nothing is flagged."""
    return c.fp, c.tp


@proportion("false_omission_rate", "False omission rate", better="lower", aliases=("for",))
def false_omission_rate(c: Counts) -> Share:
    """Share of unflagged rows that are positive. Undefined when everything is flagged."""
    return c.fn, c.tn


@proportion("accuracy", "Accuracy", better="higher")
def accuracy(c: Counts) -> Share:
    """Share of all rows that are called rightly."""
    return c.tp + c.tn, c.fp + c.fn


@proportion("error", "Error rate", better="lower", aliases=("error_rate",))
def error(c: Counts) -> Share:
    """Share of all rows that are called wrongly."""
    return c.fp + c.fn, c.tp + c.tn


@measure("balanced_accuracy", "Balanced accuracy", better="higher", source="Brodersen et al. 2010")
def balanced_accuracy(c: Counts) -> FloatArray:
    """Mean of recall and specificity."""
    return (recall(c) + specificity(c)) / 2


@measure("f1", "F1", better="higher", aliases=("f1_score",), source="van Rijsbergen 1979")
def f1(c: Counts) -> FloatArray:
    """Harmonic mean of precision and recall, 2 tp / (2 tp + fp + fn). `f2`, `f0.5` and so on give F-beta."""
    return _f_score(c, 1)


@measure("g_mean", "G-mean", better="higher", aliases=("gmean",), source="Kubat and Matwin 1997")
def g_mean(c: Counts) -> FloatArray:
    """Geometric mean of recall and specificity."""
    return np.sqrt(recall(c) * specificity(c))


@measure(
    "youden", "Youden's J", better="higher", aliases=("youden_j", "informedness"), source="Youden 1950", bounds=_SIGNED
)
def youden(c: Counts) -> FloatArray:
    """Recall minus the false positive rate."""
    return recall(c) - fpr(c)


@measure("mcc", "Matthews correlation", better="higher", aliases=("phi",), source="Matthews 1975", bounds=_SIGNED)
def mcc(c: Counts) -> FloatArray:
    """Correlation between being flagged and being positive. Undefined when nothing or everything is flagged."""
    return youden(c) * np.sqrt((c.tp + c.fn) / (c.tp + c.fp) * ((c.fp + c.tn) / (c.fn + c.tn)))


@measure("kappa", "Cohen's kappa", better="higher", aliases=("cohen_kappa",), source="Cohen 1960", bounds=_SIGNED)
def kappa(c: Counts) -> FloatArray:
    """Share of the errors expected by chance that are avoided."""
    total = _total(c)
    by_chance = (c.tp + c.fp) / total * (c.fp + c.tn) + (c.fn + c.tn) / total * (c.tp + c.fn)
    return 1 - (c.fp + c.fn) / by_chance


@measure(
    "distance",
    "Distance to top left",
    better="lower",
    aliases=("closest_topleft", "top_left", "distance_to_top_left"),
    source="Perkins and Schisterman 2006",
    bounds=(0.0, 2**0.5),
)
def distance(c: Counts) -> FloatArray:
    """Distance from the ROC point to the perfect corner."""
    return np.sqrt(fpr(c) ** 2 + fnr(c) ** 2)


@measure("lr_positive", "Positive likelihood ratio", better="higher", aliases=("lr+", "lr_plus", "plr"), bounds=_COUNT)
def lr_positive(c: Counts) -> FloatArray:
    """Recall over the false positive rate. Infinite when only positives are flagged."""
    return recall(c) / fpr(c)


@measure("lr_negative", "Negative likelihood ratio", better="lower", aliases=("lr-", "lr_minus", "nlr"), bounds=_COUNT)
def lr_negative(c: Counts) -> FloatArray:
    """The false negative rate over specificity."""
    return fnr(c) / specificity(c)


@measure(
    "odds_ratio", "Diagnostic odds ratio", better="higher", aliases=("dor",), source="Glas et al. 2003", bounds=_COUNT
)
def odds_ratio(c: Counts) -> FloatArray:
    """(tp / fn) / (fp / tn)."""
    return (c.tp / c.fn) / (c.fp / c.tn)


@measure("lift", "Lift", better="higher", bounds=_COUNT)
def lift(c: Counts) -> FloatArray:
    """Precision over prevalence: how many times better than flagging at random."""
    return recall(c) / share_flagged(c)


@measure("mutual_information", "Mutual information", better="higher", aliases=("mi",), source="Shannon 1948")
def mutual_information(c: Counts) -> FloatArray:
    """What being flagged tells of the class, in bits."""
    total, called, spared = _total(c), c.tp + c.fp, c.fn + c.tn
    positive, negative = (c.tp + c.fn) / total, (c.fp + c.tn) / total
    cells = (c.tp, called, positive), (c.fp, called, negative), (c.fn, spared, positive), (c.tn, spared, negative)
    bits = sum(np.where(count > 0, count / total * np.log2(count / row / share), 0) for count, row, share in cells)
    return np.maximum(bits, 0)


@measure("chi_square", "Chi-square", better="higher", aliases=("chisq", "chi2"), source="Pearson 1900", bounds=_COUNT)
def chi_square(c: Counts) -> FloatArray:
    """Pearson's statistic for the four counts, with no continuity correction."""
    return _total(c) * mcc(c) ** 2


@measure("precision_gain", "Precision gain", better="higher", source="Flach and Kull 2015", bounds=(-np.inf, 1.0))
def precision_gain(c: Counts) -> FloatArray:
    """Precision on a harmonic scale, from 0 at the prevalence to 1."""
    return 1 - fpr(c) / recall(c)


@measure("recall_gain", "Recall gain", better="higher", source="Flach and Kull 2015", bounds=(-np.inf, 1.0))
def recall_gain(c: Counts) -> FloatArray:
    """Recall on a harmonic scale, from 0 at the prevalence to 1."""
    return 1 - (c.tp + c.fn) / (c.fp + c.tn) * (c.fn / c.tp)
