"""Both areas with their intervals, a row for each model, slice or class."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rocpr._base.display import count, number, span
from rocpr._base.errors import plural
from rocpr._results.evaluation import Evaluation
from rocpr._results.groups import MOST_SHOWN, Groups
from rocpr._results.ledger import Ledger
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.multiclass import Multiclass
from rocpr._results.summary import HEADLINES, no_skill
from rocpr.plot._results import Drawable, parts

if TYPE_CHECKING:
    import polars as pl

Judged = Evaluation | Multiclass | MeanOfFolds


class Area(NamedTuple):
    value: float
    low: float
    high: float
    no_skill: float

    def span(self) -> str:
        return span(self.low, self.high)

    def __str__(self) -> str:
        return f"{number(self.value)} ({self.span()})"


class Entry(NamedTuple):
    name: str
    size: str
    areas: Mapping[str, Area]


def area_of(model: Judged, figure: str, level: float) -> Area:
    """A model's area, which with classes is the macro average."""
    found = model.estimate(figure, level=level)
    return Area(found.value, found.low, found.high, _no_skill(model, figure))


def _no_skill(model: Judged, figure: str) -> float:
    if isinstance(model, MeanOfFolds):
        return _no_skill(model.pooled, figure)
    return no_skill(model.prevalence)[figure] if isinstance(model, Evaluation) else model.no_skill(figure)


def entry_for(name: str, model: Judged, level: float) -> Entry:
    areas = {each.name: area_of(model, each.name, level) for each in HEADLINES}
    if not isinstance(model, Evaluation):
        return Entry(name, plural(model.rows, "row"), areas)
    return Entry(name, _size(model.rows, model.positives, model.negatives), areas)


def _size(rows: int, positives: float, negatives: float) -> str:
    return f"{plural(rows, 'row')}, {count(positives)} positive" + " by weight" * (positives + negatives != rows)


def is_cut_short(result: Any) -> bool:
    return isinstance(result, Groups) and len(result.slices.names) > MOST_SHOWN


def entries(result: Drawable, level: float) -> list[Entry]:
    """An entry for each member. Of many slices, only the weakest are kept."""
    if not isinstance(result, Groups | Multiclass):
        return [entry_for(name, model, level) for name, model in parts(result).items()]
    return entries_of(result.ledger(None, level)) if isinstance(result, Groups) else _entries(result.table(level))


def entries_of(slices: Ledger) -> list[Entry]:
    """An entry for each slice, or of many, for the weakest."""
    return _entries((slices.weakest(MOST_SHOWN) if len(slices.names) > MOST_SHOWN else slices).frame("group"))


def _entries(table: "pl.DataFrame") -> list[Entry]:
    def entry(row: Mapping[str, Any]) -> Entry:
        chance = no_skill(row["prevalence"])
        areas = {
            each.name: Area(row[each.name], row[f"{each.name}_low"], row[f"{each.name}_high"], chance[each.name])
            for each in HEADLINES
        }
        return Entry(str(row[table.columns[0]]), _size(row["rows"], row["positives"], row["negatives"]), areas)

    return list(map(entry, table.to_dicts()))
