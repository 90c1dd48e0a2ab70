"""`rocpr compare`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from rocpr._base.errors import InputError
from rocpr.cli.metrics import BOTH_AREAS, NO_METRICS, NOT_RESAMPLED, Metrics, Resamples
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Json, Level, Seed
from rocpr.cli.output import printer
from rocpr.cli.subjects import NO_BREAKDOWN, Breakdown, load

if TYPE_CHECKING:
    from rocpr._inference.differences import HowToTest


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
    from rocpr._results.comparison import Comparison
    from rocpr._results.contrasts import Contrasts, UnpairedContrasts
    from rocpr._results.sliced_contrasts import SlicedContrasts

    test: HowToTest = {"alternative": alternative, "margin": margin, "method": method, "level": level, "seed": seed}
    if resamples is not None:
        test["resamples"] = resamples
    if between and (breakdown.by or breakdown.fold):
        raise InputError("--between makes the samples itself. Leave out --by and --fold.")
    with printer(data.memory) as out:
        request = data.request(files)
        if not between and not breakdown.score_prefix:
            request.require_pairing()
        subjects = load(
            request, replace(breakdown, by=[between]) if between else breakdown, pooled=metrics.average == "micro"
        )
        out.note(subjects.notes)
        asked = metrics.asked(metrics.names(BOTH_AREAS), subjects)
        results: list[Any]
        if between:
            if len(subjects.groups) != 1 or isinstance(metrics.cut(subjects), dict):
                raise InputError(
                    "--between compares one --score, at one --threshold. Give just one, and no --score-prefix."
                )
            results = [UnpairedContrasts(subjects.groups[0], asked, test, request.possible_ids([between]))]
        elif len(subjects.models) < 2:
            raise InputError("there is only one model. Give --score twice or more, or compare samples with --between.")
        else:
            out.note(subjects.undefined())
            models = Comparison(subjects.means_of_folds() if breakdown.fold else subjects.models)
            out.note(models.notes)
            results = [Contrasts(models, asked, test)]
            if breakdown.by and (slices := subjects.by_slice()):
                results.append(SlicedContrasts({key: Comparison(each) for key, each in slices.items()}, asked, test))
        pairs = [pair for contrast in results[0].contrasts for pair in contrast.pairs]
        if (
            resamples is not None
            and method not in ("bootstrap", "bca")
            and not any(p.difference.resamples for p in pairs)
        ):
            out.note([NOT_RESAMPLED])
        if json:
            out.json({key: value for result in results for key, value in result.to_dict().items()})
        else:
            out.text([block for result in results for block in result.blocks()])
