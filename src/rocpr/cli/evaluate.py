"""`rocpr evaluate`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Flag, Json, Level, exact_number
from rocpr.cli.output import printer
from rocpr.display import Grid, count, number

if TYPE_CHECKING:
    from rocpr.distribution import Histogram


def evaluate(
    files: Files,
    /,
    *,
    threshold: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    histogram: Flag = False,
    level: Level = 0.95,
    json: Json = False,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """How good the scores are: both areas with intervals, beside no skill, and a plain reading.

    Args:
        threshold: Also show what flagging from this score does. For probabilities the default is 0.5.
        histogram: Also show how each class's scores are spread.
    """
    from rocpr.evaluation.summary import Summary

    with printer() as out:
        cut = None if threshold is None else exact_number(threshold, "--threshold")
        models = data.request(files).evaluations()
        out.note(models[0].notes)
        summary = Summary(models, cut, level)
        histograms = [ev.histogram(10) for ev in models if histogram]
        if json:
            result = summary.to_dict()
            for model, each in zip(result["models"], histograms, strict=False):
                model["histogram"] = vars(each)
            out.json(result)
        else:
            out.text(
                [
                    *summary.blocks(),
                    *(_grid(ev.name, each) for ev, each in zip(models, histograms, strict=False)),
                ]
            )


def _grid(name: str, histogram: "Histogram") -> Grid:
    edges = histogram.edges
    bins = zip(edges, edges[1:], histogram.positives, histogram.negatives, strict=False)
    rows = [
        [f"{number(low)} to {number(high)}", count(positives), count(negatives)]
        for low, high, positives, negatives in bins
    ]
    return Grid([name, "Positives", "Negatives"], rows)
