"""From labels and scores to an `Evaluation`."""

from typing import Any

from rocpr import display
from rocpr.counts import CountTable
from rocpr.display import Block, Shown
from rocpr.evaluation import summary
from rocpr.evaluation.certainty import Certainty
from rocpr.evaluation.choosing import Choosing
from rocpr.evaluation.quick import warn_if_backwards, warn_of_labels
from rocpr.inputs.rows import Missing, Rows, prepare
from rocpr.results import Threshold, jsonable


class Evaluation(Certainty, Choosing, Shown):
    """One model's results. `rocpr.evaluate` makes it; print it for a summary."""

    @classmethod
    def of(cls, rows: Rows, model: str) -> "Evaluation":
        """Evaluate one of the models in checked rows, which must be ours to keep."""
        rows = rows.of_model(model)
        return cls(
            model, CountTable.of(rows, model), rows.classes, rows.given - rows.dropped, rows.dropped, rows.notes, rows
        )

    def warn_if_doubtful(self) -> "Evaluation":
        """Warn if the scores look like predicted labels, or rank the classes backwards."""
        table = self.count_table
        if isinstance(table, CountTable):
            warn_of_labels(self.name, table.cells.scores)
        is_one_of_several = self.sample is not None and len(self.sample.scores) > 1
        warn_if_backwards(self.name, self.roc_auc(), table.basis.lower_is_positive, is_one_of_several)
        return self

    def reading(self) -> str:
        """What the figures say, in two or three plain sentences."""
        return summary.reading([self])

    def to_dict(self, threshold: Threshold | None = None) -> dict[str, Any]:
        """The summary as `rocpr evaluate --json` prints it."""
        return dict(jsonable(summary.Summary([self], threshold)))

    def blocks(self) -> list[Block]:
        return [*summary.Summary([self]).blocks(), *self.notes]

    def __repr__(self) -> str:
        return (
            f"<Evaluation {self.name!r}: {self.rows:,} rows, ROC AUC {display.number(self.roc_auc())}, "
            f"average precision {display.number(self.average_precision())}>"
        )


def evaluate(
    labels: Any,
    scores: Any,
    *,
    positive: Any = None,
    weights: Any = None,
    counts: Any = None,
    prevalence: float | None = None,
    cluster: Any = None,
    missing: Missing = "error",
    lower_is_positive: bool = False,
    one_vs_rest: bool = False,
    data: Any = None,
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
    rows = prepare(
        labels,
        {name: scores},
        positive=positive,
        weights=weights,
        counts=counts,
        prevalence=prevalence,
        cluster=cluster,
        missing=missing,
        lower_is_positive=lower_is_positive,
        one_vs_rest=one_vs_rest,
        data=data,
    )
    return Evaluation.of(rows.owned(), name).warn_if_doubtful()


def model_name(scores: Any) -> str:
    name = scores if isinstance(scores, str) else getattr(scores, "name", None)
    return name if isinstance(name, str) and name else "scores"
