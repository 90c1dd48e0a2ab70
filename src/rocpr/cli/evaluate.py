"""`rocpr evaluate`."""

from typing import Literal

from rocpr._base.errors import InputError
from rocpr.cli.metrics import NO_METRICS, Metrics, Resamples
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Flag, Json, Level, Seed
from rocpr.cli.output import printer

Method = Literal["adjusted-logit", "logit", "delong", "wilson", "exact", "jeffreys", "bootstrap", "bca"]


def evaluate(
    files: Files,
    /,
    *,
    plot: Flag = False,
    histogram: Flag = False,
    skill_test: Flag = False,
    method: Method | None = None,
    level: Level = 0.95,
    resamples: Resamples = None,
    seed: Seed = 0,
    json: Json = False,
    metrics: Metrics = NO_METRICS,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """How good the scores are: both areas with intervals, beside no skill, and a plain reading.

    Args:
        plot: Also draw the ROC and precision-recall curves in the terminal.
        histogram: Also show how each class's scores are spread.
        skill_test: Also test both areas against random scores.
        method: Also give intervals by this method, for each --metric or else for both areas.
    """
    from rocpr._results.summarize import summarize

    if plot and json:
        raise InputError("--plot draws in the terminal, so it cannot go with --json. Use rocpr plot for a file.")
    with printer(data.memory) as out:
        grid = out.read(data.request(files, breakdown), pooled=metrics.average in (None, "micro"))
        options = metrics.keywords(grid, method, level, resamples, seed)
        out.show(summarize(grid, metrics.metric or (), skill_test=skill_test, histogram=histogram, **options), json)
        if plot:
            from rocpr.plot._terminal import draw

            print("\n" + draw([curve for model in grid.pooled.values() for _, curve in model.curves()]))
