"""`rocpr compare`."""

from dataclasses import replace
from typing import Literal

from rocpr._base.errors import InputError
from rocpr.cli.metrics import NO_METRICS, Metrics, Resamples
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Json, Level, Seed
from rocpr.cli.output import printer


def compare(
    files: Files,
    /,
    *,
    between: str | None = None,
    alternative: Literal["two-sided", "greater", "less"] | None = None,
    margin: float | None = None,
    method: Literal["wald", "delong", "bootstrap", "bca"] | None = None,
    level: Level = 0.95,
    resamples: Resamples = None,
    seed: Seed = 0,
    json: Json = False,
    metrics: Metrics = NO_METRICS,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """Whether models differ: each later --score minus each earlier one, with intervals and tests.

    With --by they are also compared within each slice. With --fold, figures are means over the folds.

    Args:
        between: Instead, compare one score between the samples of other cases that this column names. Unpaired.
        alternative: Make the tests one-sided.
        margin: Test that the later model is not worse by this much.
        method: The default is wald, which for ROC AUC is DeLong's test.
    """
    from rocpr._inference.options import TestKeywords
    from rocpr._results.comparison import Comparison
    from rocpr._results.groups import Groups
    from rocpr._results.samples import compare_samples

    if between and (breakdown.by or breakdown.fold):
        raise InputError("--between makes the samples itself. Leave out --by and --fold.")
    with printer(data.memory) as out:
        request = data.request(files, replace(breakdown, by=[between]) if between else breakdown)
        grid = out.read(request, paired=True, pooled=metrics.average == "micro")
        keywords = metrics.keywords(grid, method, level, resamples, seed)
        options: TestKeywords = {**keywords, "alternative": alternative, "margin": margin}
        samples, *others = grid.members.values()
        if not between:
            if not others:
                raise InputError(
                    "there is only one model. Give --score twice or more, or compare samples with --between."
                )
            out.show(Comparison(grid.members).differences(metrics.metric or (), **options), json)
        elif others or not isinstance(samples, Groups) or isinstance(options.get("threshold"), dict):
            raise InputError(
                "--between compares one --score, at one --threshold. Give just one, and no --score-prefix."
            )
        else:
            ids = request.possible_ids([between])
            out.show(compare_samples(samples, metrics.metric or (), ids=ids, **options), json)
