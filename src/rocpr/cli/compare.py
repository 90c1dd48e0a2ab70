"""`rocpr compare`."""

from typing import TYPE_CHECKING, Any, Literal

from rocpr.cli.metrics import BOTH_AREAS, NO_METRICS, Metrics, Resamples
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Json, Level, Seed
from rocpr.cli.output import printer
from rocpr.cli.subjects import NO_CLASSES, Breakdown, ClassColumns, load
from rocpr.errors import InputError

if TYPE_CHECKING:
    from rocpr.inference.differences import HowToTest


def compare(
    files: Files,
    /,
    *,
    between: str | None = None,
    alternative: Literal["two-sided", "greater", "less"] | None = None,
    margin: float | None = None,
    method: Literal["wald", "delong", "bootstrap", "bca"] | None = None,
    level: Level = 0.95,
    resamples: Resamples = 2000,
    seed: Seed = 0,
    json: Json = False,
    metrics: Metrics = NO_METRICS,
    classes: ClassColumns = NO_CLASSES,
    data: Data = NO_DATA_OPTIONS,
) -> None:
    """Whether models differ: each later --score minus each earlier one, with intervals and tests.

    Args:
        between: Instead, compare one score between the separate samples, or slices, that this column names.
        alternative: Make the tests one-sided.
        margin: Test that the later model is not worse by this much.
        method: The default is wald, which for ROC AUC is DeLong's test.
    """
    from rocpr.comparison.compare import Comparison
    from rocpr.comparison.summary import Contrasts, UnpairedContrasts

    test: HowToTest = {"alternative": alternative, "margin": margin, "method": method}
    test |= {"level": level, "resamples": resamples, "seed": seed}
    with printer() as out:
        request = data.request(files)
        if not between and not classes.score_prefix:
            request.require_pairing()
        subjects = load(request, Breakdown(by=[between] if between else None, **vars(classes)))
        out.note(subjects.notes)
        asked = metrics.asked(metrics.names(BOTH_AREAS), subjects.has_classes)
        result: Any
        if between:
            if len(subjects.groups) != 1:
                raise InputError(
                    "--between compares one --score between samples. Give just one, and no --score-prefix."
                )
            result = UnpairedContrasts(subjects.groups[0], asked, test)
        elif len(subjects.models) < 2:
            raise InputError("there is only one model. Give --score twice or more, or compare samples with --between.")
        else:
            result = Contrasts(Comparison(subjects.models), asked, test)
        if json:
            out.json(result.to_dict())
        else:
            out.text(result.blocks())
