"""The threshold with the lowest total cost, where an outcome costs the same for every row or differs by row."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Unpack

import numpy as np

from rocpr._base.errors import InputError, listing, option
from rocpr._base.types import Array, FloatArray, Threshold
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.columns import pick, read_numbers, title
from rocpr._inputs.options import IN_MEMORY
from rocpr._inputs.rows import Rows
from rocpr._table import counts
from rocpr._table.counts import Chunk, Table
from rocpr._thresholds.choice import Cheapest
from rocpr._thresholds.goals import Constraints, goal_of
from rocpr._thresholds.search import NOTHING_FLAGGED, Objective, rounding_of_sums
from rocpr.measures import Confusion, Counts


def _total(prices: Confusion, outcomes: Counts) -> FloatArray:
    tp, fp, fn, tn = prices
    total: FloatArray = tp * outcomes.tp + fp * outcomes.fp + fn * outcomes.fn + tn * outcomes.tn
    return total


@dataclass(frozen=True, eq=False)
class Costs(Objective):
    """The total cost, as an objective."""

    def at(self, table: Table, threshold: Threshold) -> float:
        return float(self.formula(table.masses_at(threshold).scaled(*table.factors)))

    def ends(self, table: Table) -> tuple[float, float]:
        """The costs of flagging nothing, and everything."""
        return float(self.formula(table.flagging(0.0, 0.0))), float(self.formula(table.flagging(*table.totals)))


@dataclass(frozen=True, eq=False)
class RowCosts(Costs):
    """Costs that differ by row, and so are no formula of the four counts."""

    extra: FloatArray
    """How much more each row costs when flagged than when not, for one unit of its mass."""
    running: FloatArray
    """The total cost of flagging nothing, and then of flagging down to each cell."""

    def on(self, table: Table, by_cell: Array) -> "RowCosts":
        """These costs for a table of the same rows, from each class's sum of `extra` at each cell."""
        steps = by_cell[0] * table.factors.positive + by_cell[1] * table.factors.negative
        return replace(self, running=np.append(self.running[0], steps).cumsum())

    def values(self, chunk: Chunk) -> FloatArray:
        start = 0 if chunk.number == NOTHING_FLAGGED else 1 + chunk.number * counts.CHUNK_CELLS
        return self.running[start : start + len(chunk.scores)]

    def rounding(self, table: Table) -> float:
        return rounding_of_sums(len(self.extra))

    def at(self, table: Table, threshold: Threshold) -> float:
        return float(self.running[table.sum(lambda chunk: chunk.flagged_cells(threshold))])

    def ends(self, table: Table) -> tuple[float, float]:
        return float(self.running[0]), float(self.running[-1])


def cheapest(
    sample: ScoredSample,
    given: Mapping[str, object],
    data: object = None,
    locate: Callable[[int], str] = IN_MEMORY.locate,
    **limits: Unpack[Constraints],
) -> Cheapest:
    """`given` maps names such as "fp_cost" and "tp_benefit" to numbers or columns, or to None."""
    prices: dict[str, float | FloatArray] = dict.fromkeys(Confusion._fields, 0.0)
    said = []
    for name, value in given.items():
        price: float | FloatArray
        if value is None:
            continue
        if isinstance(value, Real):
            if not math.isfinite(value):
                raise InputError(f"{option(name)} must be a finite number, but is {value!r}.")
            price, words = float(value), f"{float(value):,.15g}"
        else:
            price, words = _by_row(sample, name, pick(data, value), locate), "by row"
        outcome, kind = name.split("_")
        prices[outcome] = prices[outcome] + (price if kind == "cost" else -price)
        said.append(f"{outcome} {kind} {words}")
    if not said:
        raise InputError(f"give what the outcomes cost, as in {option('fp_cost', 1)} and {option('fn_cost', 20)}.")
    table, each = sample.table, Confusion(**prices)
    with np.errstate(over="ignore", invalid="ignore"):
        if all(isinstance(price, float) for price in each):
            sizes = np.tile(np.multiply(table.totals, table.factors), 2)
            costs = Costs(partial(_total, each), -1, float(np.abs(each) @ sizes))
        else:
            costs = _row_costs(sample, each)
    if not math.isfinite(costs.scale):
        raise InputError("the costs add up to more than a float can hold. Give them in larger units.")
    goal = goal_of(sample, f"the lowest cost ({listing(said)})", costs, **limits)
    nothing, everything = costs.ends(table)
    return Cheapest(**goal.choose(table), cost_of_flagging_nothing=nothing, cost_of_flagging_everything=everything)


def _by_row(sample: ScoredSample, name: str, values: object, locate: Callable[[int], str]) -> FloatArray:
    """A column's values for the rows that were kept. Only rows of the class that it prices need one."""
    rows: Rows = sample.require_rows("a cost for each row")[1]
    column = read_numbers(values, name)
    if len(column.values) != rows.source.given:
        raise InputError(
            f"{title(values, name)} has {len(column.values):,} values for {rows.source.given:,} rows. "
            "Give one number, or one for each row that was evaluated, dropped rows included."
        )
    prices = column.values.astype(float)
    if column.missing is not None:
        prices[column.missing] = np.nan
    kept = rows.source.row_numbers()
    prices = np.where(rows.is_positive == name.startswith(("tp", "fn")), prices[kept], 0.0)
    if len(wrong := kept[~np.isfinite(prices)]):
        raise InputError(
            f"{title(values, name)} is missing or infinite in {len(wrong):,} of the rows that it prices, "
            f"the first at {locate(int(wrong[0]))}. Fill them in."
        )
    return prices


def _row_costs(sample: ScoredSample, each: Confusion) -> RowCosts:
    table, rows = sample.require_rows("a cost for each row")
    spared, flagged = np.where(rows.is_positive, each.fn, each.tn), np.where(rows.is_positive, each.tp, each.fp)
    masses = 1.0 if (own := rows.masses()) is None else own
    reported, extra = masses * np.take(table.factors, ~rows.is_positive), flagged - spared
    by_cell = np.bincount(sample.ranks + len(table) * ~rows.is_positive, masses * extra, 2 * len(table))
    scale = float((reported * (np.abs(spared) + np.abs(flagged))).sum())
    start = RowCosts(partial(_total, each), -1, scale, extra, np.array([(reported * spared).sum()]))
    return start.on(table, by_cell.reshape(2, -1))
