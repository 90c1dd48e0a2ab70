"""Choosing a threshold by a measure, a budget or a point on the curve, under constraints."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TypedDict, Unpack

from rocpr import measures
from rocpr._base.display import count, percent
from rocpr._base.errors import InputError, option, refuse_unexpected
from rocpr._base.types import whole_if_exact
from rocpr._inference.variance import ScoredSample
from rocpr._table import points
from rocpr._table.counts import Table
from rocpr._table.points import OperatingPoint
from rocpr._thresholds.choice import Choice, Goal, Top, listed
from rocpr._thresholds.promise import Promise
from rocpr._thresholds.search import Constraint, Objective
from rocpr.measures import Better


class Constraints(TypedDict, total=False):
    """What a chosen threshold must keep to; see `Evaluation.best`."""

    at_least: Mapping[str, float] | None
    at_most: Mapping[str, float] | None
    confidence: float | None


def goal_of(sample: ScoredSample, words: str, objective: Objective, *names: str, **given: Unpack[Constraints]) -> Goal:
    """The goal of an objective, under the checked constraints."""
    refuse_unexpected(given, Constraints.__annotations__)
    limits = [*_limits(given.get("at_least"), 1), *_limits(given.get("at_most"), -1)]
    confidence = given.get("confidence")
    counted = [limit for limit in limits if measures.lookup(limit.name).name in measures.COUNTS]
    if counted and sample.table.weighting.is_restated:
        raise InputError(
            f"with a stated prevalence, these rows are not the rows in use, so {counted[0]} means nothing. "
            "Limit a share instead, such as share_flagged or fpr."
        )
    promise = None if confidence is None else Promise.of(sample, limits, confidence)
    if limits:
        words += f" with {listed(limits)}"
    if promise:
        words += f", promised with {percent(promise.confidence)} confidence"
    return Goal(words, objective, (*names, *(limit.name for limit in limits)), limits, promise)


def _limits(given: Mapping[str, float] | None, sign: int) -> list[Constraint]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"limits must map measures to numbers, as in {{'precision': 0.8}}, not {given!r}.")
    limits: list[Constraint] = []
    for name, bound in (given or {}).items():
        low, high = measures.lookup(name).bounds
        if not isinstance(bound, Real) or not math.isfinite(bound) or not low <= float(bound) <= high:
            hint = " Give a share, such as 0.8 for 80%." if high == 1 else ""
            raise InputError(f"the limit on {name} must be a number from {low:g} to {high:g}, not {bound!r}.{hint}")
        limits.append(Constraint(name, sign, float(bound)))
    return limits


def best(sample: ScoredSample, name: str, better: Better = None, **limits: Unpack[Constraints]) -> Choice:
    own = measures.lookup(name).better
    if better not in ("higher", "lower") and (better is not None or own is None):
        raise InputError(f"say which way {name} is better, with better='higher' or better='lower'.")
    if own and better and own != better:
        raise InputError(f"{own} is better for {name}, so that would find the worst threshold. Ask for the opposite.")
    sign, extreme = (1, "highest") if (better or own) == "higher" else (-1, "lowest")
    spoken = "Youden index" if measures.lookup(name).name == "youden" else name
    goal = goal_of(sample, f"the {extreme} {spoken}", Objective.of(name, sign), name, **limits)
    return Choice(**goal.choose(sample.table))


def top(table: Table, rows: float | None, share: float | None, per: float | None) -> Top:
    if (rows is None) == (share is None) or (share is not None and per is not None):
        raise InputError(f"give a budget as a count, as a count with {option('per')}, or as {option('share')}.")
    for name, size in (("the budget", rows), ("share", share), ("per", per)):
        if size is not None and not (isinstance(size, Real) and 0 <= size < math.inf and (size or name != "per")):
            raise InputError(f"{name} must be a positive number, but is {size!r}.")
    if rows is not None and per is None:
        if table.weighting.is_restated:
            raise InputError(
                "with a stated prevalence, these rows are not the rows in use, so a count alone means nothing. "
                f"Say how many rows it is for, as in {option('per', 2_000_000)}, or give {option('share')}."
            )
        if 0 < rows < 1 and not table.weighting.weighted:
            raise InputError(f"a budget of {rows} is less than one row. For a share, use {option('share', rows)}.")
        limit = Constraint("flagged", -1, float(rows))
        words = f"{count(rows)} rows" + " by weight" * table.weighting.weighted
        share = rows / sum(table.flagging(0.0, 0.0))
    else:
        if rows is not None and per is not None:
            share, words = rows / per, f"{count(rows)} in every {count(per)} rows"
        else:
            assert share is not None
            words = f"{percent(share)} of rows"
        if share > 1:
            raise InputError(f"a budget of {words} is more than all of them. A share lies from 0 to 1.")
        limit = Constraint("share_flagged", -1, float(share))
    goal = Goal(f"a budget of {words}", Objective.of("flagged", 1), (), [limit])
    at_k = points.interpolate(table, table.prevalence, 1 - table.prevalence, min(share, 1.0))
    return Top(**goal.choose(table), at_k=OperatingPoint.of(math.nan, at_k), per=per)


def look_up(sample: ScoredSample, name: str, at: Mapping[str, float], interpolate: bool) -> Choice:
    if len(limits := _limits(at, 1)) != 1:
        raise InputError(f"at= takes one measure and its value, as in {{'specificity': 0.9}}, not {at!r}.")
    fixed, level = measures.lookup(limits[0].name), limits[0].bound
    if not interpolate:
        return best(sample, name, **(Constraints(at_least=at) if fixed.better == "higher" else Constraints(at_most=at)))
    if fixed.name not in points.ROC_RATES:
        raise InputError(
            f"only a specificity, fpr, recall or fnr fixes one point of the curve, and {fixed.name} does not. "
            "Leave out interpolate= for the best threshold that reaches it."
        )
    counts = points.on_roc_curve(sample.table, fixed.name, level)
    rule = f"{name} at {limits[0].name} {level:g}, interpolated between thresholds"
    value = float(measures.lookup(name)(counts))
    return Choice(math.nan, *map(whole_if_exact, counts), rule=rule, value=value, interpolated=True)
