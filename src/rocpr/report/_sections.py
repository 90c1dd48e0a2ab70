"""The page's paragraphs and tables, all from the library's own summaries."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rocpr._base.display import Block, number, percent
from rocpr._base.errors import InputError, listing, plural
from rocpr._results import summary
from rocpr._results.class_summary import Averages
from rocpr._results.comparison import Comparison
from rocpr._results.contrasts import Contrasts
from rocpr._results.evaluation import Evaluation
from rocpr._results.folds import Folds
from rocpr._results.groups import Groups
from rocpr._results.mean_of_folds import MeanOfFolds
from rocpr._results.multiclass import Multiclass
from rocpr.plot._entries import Entry, entries, entries_of, entry_for
from rocpr.report._stops import FEWEST_ROWS

Models = Mapping[str, Any]
"""An `Evaluation`, a `Multiclass` or a `MeanOfFolds` by each name."""


class Section(NamedTuple):
    """A heading, a table of areas with their intervals, and what follows it."""

    title: str
    entries: Sequence[Entry]
    blocks: Sequence[Block]


def _has_folds(models: Models) -> bool:
    return any(isinstance(each, MeanOfFolds) for each in models.values())


def pooled(models: Models) -> Models:
    """The models, with each mean of folds replaced by its rows pooled."""
    if not _has_folds(models):
        return models
    own = {name: each.pooled if isinstance(each, MeanOfFolds) else each for name, each in models.items()}
    return Comparison(list(own.values())) if isinstance(models, Comparison) else own


def notes_on_folds(models: Models) -> list[str]:
    said = "The summary and any tests are of means over the folds. The charts and the slider pool the folds' rows."
    return [said, *(note for each in models.values() for note in each.notes)] if _has_folds(models) else []


def reading(models: Models, contrasts: Contrasts | None) -> list[str]:
    """The plain reading: of the best of models that share their rows, or else of each."""
    members = list(models.values())
    if contrasts is not None and isinstance(members[0], Evaluation):
        return [summary.reading(members), *_lead(contrasts)]
    if contrasts is not None and isinstance(members[0], MeanOfFolds):
        best = max(members, key=MeanOfFolds.average_precision)
        return [f"{best.name!r} has the highest average precision. {_of_folds(best)}", *_lead(contrasts)]
    readers: dict[type, Any] = {MeanOfFolds: _of_folds, Multiclass: _of_classes}
    return _for_each(models, [readers.get(type(each), Evaluation.reading)(each) for each in members])


def _of_folds(model: MeanOfFolds) -> str:
    return (
        f"Averaged over {len(model.folds):,} folds, a positive outranks a negative {percent(model.roc_auc())} of the "
        f"time, and average precision is {number(model.average_precision())}."
    )


def _lead(contrasts: Contrasts) -> list[str]:
    """Whether the best model's lead over the next is more than chance, where the rows can tell."""
    models = contrasts.comparison
    if any(isinstance(each, Evaluation) and each.sample.rows is None for each in models.values()):
        return []
    contrast = next(each for each in contrasts.contrasts if each.figure.name == "average_precision")
    if contrast.reason or contrast.caution:
        return []
    *_, second, first = sorted(models, key=lambda name: models[name].average_precision())
    pair = next(each for each in contrast.pairs if {each.first, each.second} == {first, second})
    is_shown = pair.adjusted_pvalue < 1 - pair.difference.level
    verdict = "more than chance explains" if is_shown else "within what chance could give"
    return [f"Its lead over {second!r} in average precision is {verdict}."]


def _of_classes(model: Multiclass) -> str:
    weakest = min(model, key=lambda label: model[label].roc_auc())
    return (
        f"Averaged over {len(model):,} classes, a row of a class outranks any other row {percent(model.roc_auc())} "
        f"of the time, and average precision is {number(model.average_precision())}, where no skill gives "
        f"{number(model.no_skill())}. The lowest ROC AUC is that of {str(weakest)!r}, at "
        f"{number(model[weakest].roc_auc())}."
    )


def data(models: Models) -> list[str]:
    """What the rows were, once for models that share them."""
    said = [
        f"{summary.describe(each) if isinstance(each, Evaluation) else Averages([each]).describe()} "
        f"Rows dropped for a missing value: {each.dropped:,}."
        for each in models.values()
    ]
    return said[:1] if isinstance(models, Comparison) else _for_each(models, said)


def _for_each(models: Models, said: Sequence[str]) -> list[str]:
    return [f"{name}: {words}" if len(models) > 1 else words for name, words in zip(models, said, strict=True)]


def headline(models: Models, level: float) -> Section:
    classes = [each for each in models.values() if isinstance(each, Multiclass)]
    caveats = summary.Summary([each for each in models.values() if isinstance(each, Evaluation)], None, level).caveats()
    caveats += Averages(classes, level, ["macro"]).caveats() if classes else []
    kinds = ["macro average"] * any(isinstance(each, Multiclass) for each in pooled(models).values())
    title = ", ".join(kinds + ["mean of folds"] * _has_folds(models)).capitalize()
    return Section(title, [entry_for(name, each, level) for name, each in models.items()], caveats)


def differences(models: Models, contrasts: Contrasts | None) -> list[Block]:
    if len(models) < 2:
        return []
    if contrasts is None:
        return ["These models were evaluated separately, so they are not tested against each other."]
    try:
        return contrasts.difference_blocks()
    except InputError as reason:  # saved tables have no rows to pair
        return [f"The differences are not tested: {reason}"]


def classes(models: Models, level: float) -> list[Section]:
    return [
        Section(f"{name} by class", entries(model, level), Averages([model], level).headline_blocks()[1:])
        for name, model in models.items()
        if isinstance(model, Multiclass)
    ]


def slices(name: str, sliced: Mapping[Any, Any], level: float) -> Section:
    """Without the slices whose figures would tell someone's class: those of a few rows, or of only positives."""
    if not isinstance(sliced, Groups):
        shown = {key: each for key, each in sliced.items() if not _is_telling(each)}
        has_classes = any(isinstance(each, Multiclass) for each in sliced.values())
        title = f"{name}, macro average" if has_classes else name
        return Section(title, entries(shown, level) if shown else [], [_left_out(len(sliced) - len(shown))])
    ledger = sliced.ledger(None, level)
    is_shown = (ledger.columns["rows"] >= FEWEST_ROWS) & (ledger.columns["negatives"] > 0)
    ledger = ledger.take(is_shown.nonzero()[0])
    _, *remarks = sliced.ledger_blocks(ledger)  # the entries take the place of its table
    whole = entry_for("Rows pooled" if isinstance(sliced, Folds) else "All rows", sliced.overall, level)
    blocks = [*remarks, _left_out(len(is_shown) - len(ledger.names))]
    return Section(f"{name} by {listing(sliced.by)}", [whole, *entries_of(ledger)], blocks)


def _is_telling(part: Any) -> bool:
    return isinstance(part, Evaluation | Multiclass) and part.rows < FEWEST_ROWS


def _left_out(slices: int) -> str:
    reason = f"fewer than {FEWEST_ROWS} rows, or only positives, as that would tell who is positive"
    return f"Left out: {plural(slices, 'slice')} with {reason}." if slices else ""
