"""Exact results from a Spark DataFrame, with the kernels and formulas that rows in memory get.

`counting` turns rows into a count table that stays on the executors, `table` runs formulas on it, and
`groups` does both for slices. Only the DataFrame API is used.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, overload

from rocpr._base.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pyspark.sql import DataFrame

    from rocpr._inputs.options import Missing
    from rocpr._inputs.slices import Period
    from rocpr._results.evaluation import Evaluation
    from rocpr._results.groups import Groups

__all__ = ["evaluate"]


@overload
def evaluate(frame: "DataFrame", *, by: None = None, **options: Any) -> "Evaluation": ...
@overload
def evaluate(frame: "DataFrame", *, by: "str | Sequence[str]", **options: Any) -> "Groups": ...
def evaluate(  # type: ignore[misc]
    frame: "DataFrame",
    *,
    label: str,
    score: str,
    positive: Any = None,
    weights: str | None = None,
    counts: str | None = None,
    prevalence: float | None = None,
    missing: "Missing" = "error",
    lower_is_positive: bool = False,
    one_vs_rest: bool = False,
    by: "str | Sequence[str] | None" = None,
    period: "Period | None" = None,
) -> "Evaluation | Groups":
    """Evaluate a column of scores exactly, leaving the rows and the distinct scores on the cluster.

    Columns are given by name, and the options are those of `rocpr.evaluate`. `score` may be a column of MLlib
    probability vectors, of which the positive class's element is used. With `by`, and `period` for dates, the
    result is that of `rocpr.evaluate_groups`.

    The counts stay cached until the result is let go, and each figure asked of it is a short job on them. Where
    caching is refused, the rows are read again as needed. Ask for curves with `points=`. The executors need rocpr
    installed.
    """
    if find_spec("pyspark") is None:
        raise InputError("rocpr.spark needs PySpark. In your clone of rocpr, run: pip install '.[spark]'")
    from rocpr._inputs.prepare import prepare
    from rocpr._streaming.counts import evaluations_of
    from rocpr._streaming.metadata import BatchMetadata
    from rocpr.spark import _columns as columns
    from rocpr.spark import _counting as counting

    keys = () if by is None else (by,) if isinstance(by, str) else tuple(by)
    if not keys and (by is not None or period is not None):
        raise InputError("slices need a column: name one or more with by=.")
    rules = BatchMetadata(positive, bool(lower_is_positive), bool(one_vs_rest), missing)
    prepare(
        [], {}, rules.rules()._replace(prevalence=prevalence), partial=True
    )  # bad options are refused before any job
    names = {"label": label, "score": score, "weights": weights, "counts": counts}
    selection = columns.select(frame, names, keys, positive)
    counted = counting.Counted(selection, rules)
    overall = evaluations_of({score: counted.table(counted.metadata.weighting(prevalence))}, counted.metadata)[0]
    if not keys:
        return overall
    from rocpr.spark._groups import SparkGroups

    return SparkGroups(selection, overall, period, counted.checksum)
