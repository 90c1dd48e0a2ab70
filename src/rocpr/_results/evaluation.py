"""From labels and scores to an `Evaluation`."""

from collections.abc import Iterator
from typing import Any

from rocpr._base import display
from rocpr._base.display import Block
from rocpr._base.types import Threshold, jsonable
from rocpr._inference.variance import ScoredSample
from rocpr._inputs.options import Missing, RowOptions
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows
from rocpr._results import summary
from rocpr._results.certainty import Certainty
from rocpr._results.choosing import Choosing
from rocpr._results.judged import Judged, Keys
from rocpr._results.quick import warn_if_backwards, warn_of_labels
from rocpr._table.counts import CountTable


class Evaluation(Certainty, Choosing):
    """One model's results. `rocpr.evaluate` makes it; print it for a summary."""

    @classmethod
    def of(cls, rows: Rows, model: str) -> "Evaluation":
        """Evaluate one of the models in checked rows, which must be ours to keep."""
        rows = rows.of_model(model)
        sample = ScoredSample(CountTable.of(rows, model), rows, model)
        source, unscored = rows.source, (rows.source.unscored or {}).get(model, 0.0)
        return cls(model, sample, rows.classes, source.used, source.dropped, source.notes, unscored)

    @classmethod
    def of_each(cls, rows: Rows) -> list["Evaluation"]:
        # Every model in checked rows, with a warning for any that is doubtful.
        return [cls.of(rows, name).warn_if_doubtful() for name in rows.scores]

    def warn_if_doubtful(self) -> "Evaluation":
        """Warn if the scores look like predicted labels, or rank the classes backwards."""
        table = self.count_table
        if isinstance(table, CountTable):
            warn_of_labels(self.name, table.cells.scores)
        is_one_of_several = self.sample.rows is not None and len(self.sample.rows.scores) > 1
        warn_if_backwards(self.name, self.roc_auc(), table.weighting.lower_is_positive, is_one_of_several)
        return self

    def curves(self) -> Iterator[tuple[Keys, Judged]]:
        yield {}, self

    def describe(self) -> str:
        return summary.describe(self)

    def reading(self) -> str:
        """What the figures say, in two or three plain sentences."""
        return summary.reading([self])

    def to_dict(self, threshold: Threshold | None = None) -> dict[str, Any]:
        """The summary as `rocpr evaluate --json` prints it."""
        return dict(jsonable(summary.Summary([self], {"threshold": threshold}).record()))

    def blocks(self) -> list[Block]:
        return [*summary.Summary([self], {}).blocks(), *self.notes]

    def __repr__(self) -> str:
        return (
            f"<Evaluation {self.name!r}: {self.rows:,} rows, ROC AUC {display.number(self.roc_auc())}, "
            f"average precision {display.number(self.average_precision())}>"
        )


def evaluate(
    labels: object,
    scores: object,
    *,
    positive: object = None,
    weights: object = None,
    counts: object = None,
    prevalence: float | None = None,
    cluster: object = None,
    missing: Missing = "error",
    lower_is_positive: bool = False,
    one_vs_rest: bool = False,
    data: object = None,
    name: str | None = None,
) -> Evaluation:
    """Order the scores once; every curve, area, interval and threshold then comes from the result.

    A row is flagged when `score >= threshold`, and rows with equal scores are flagged together.

    Args:
        labels: Each row's true class.
        scores: Each row's score, higher meaning more likely positive.
        positive: The label of the event. Inferred only for 0/1, -1/1, booleans, true/false and yes/no.
        weights: Sampling or importance weights. A row stays one observation in intervals.
        counts: How many observations each row stands for.
        prevalence: The share of positives expected in use. The negatives are reweighted to match.
        cluster: Which rows belong together, such as a customer or a patient. Intervals and tests allow for it.
        missing: "error" refuses missing values; "drop" leaves their rows out and reports how many.
        lower_is_positive: Lower scores mean positive, and a row is flagged when `score <= threshold`.
        one_vs_rest: Accept more than two labels, and count all but `positive` as negative.
        data: A data frame, so that the columns above can be given by name.
        name: What to call the model. The default is the score column's name.

    >>> ev = evaluate(["ok", "ok", "fraud", "fraud"], [0.1, 0.4, 0.35, 0.8], positive="fraud")
    >>> ev.positives, ev.roc_auc()
    (2, 0.75)
    """
    name = model_name(scores) if name is None else name
    options = RowOptions(positive, weights, counts, prevalence, cluster, missing, lower_is_positive, one_vs_rest, data)
    rows = prepare(labels, {name: scores}, options)
    return Evaluation.of(rows.owned(), name).warn_if_doubtful()


def model_name(scores: object) -> str:
    name = scores if isinstance(scores, str) else getattr(scores, "name", None)
    return name if isinstance(name, str) and name else "scores"
