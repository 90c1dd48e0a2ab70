"""`rocpr check`."""

from dataclasses import replace

from rocpr._base.errors import InputError
from rocpr.cli.metrics import NO_METRICS, Metrics
from rocpr.cli.options import NO_BREAKDOWN, NO_DATA_OPTIONS, Breakdown, Data, Files, Flag, Json, Seed
from rocpr.cli.output import printer


def check(
    files: Files,
    /,
    *,
    require: list[str] | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    confidence: float | None = None,
    strict: Flag = False,
    markdown: Flag = False,
    seed: Seed = 0,
    json: Json = False,
    metrics: Metrics = NO_METRICS,
    breakdown: Breakdown = NO_BREAKDOWN,
    data: Data = NO_DATA_OPTIONS,
) -> int:
    """A gate for pipelines: exit 1 if a requirement fails, or if the model is worse than a baseline.

    With --by, every slice must pass as well. With --fold, figures are means over the folds.

    Args:
        require: Such as 'roc_auc>=0.8', or 'roc_auc.low>=0.8' for its confidence bound. Repeat it for several.
        baseline: The column, or with --score-prefix the prefix, to compare with on --metric (average_precision).
        margin: How much worse than the baseline is tolerated. The default is 0.
        confidence: How sure a verdict against the baseline, or a bound, must be. The default is 0.95.
        strict: Fail unless the model is shown not to be worse, and for any slice that lacks a class.
        markdown: Print a Markdown summary.
    """
    from rocpr._results.check import Gate

    gate = Gate.of(require or (), baseline is not None, metrics.metric or (), margin, confidence, strict, seed)
    if json and markdown:
        raise InputError("give either --json or --markdown.")
    named = breakdown.score_prefix or data.score or []
    if len(named) > 1 or (baseline is not None and not named):
        raise InputError("name the one model to check with --score, and the one to compare it with as --baseline.")
    if baseline is not None and breakdown.score_prefix:
        breakdown = replace(breakdown, score_prefix=[*named, baseline])
    elif baseline is not None:
        data = replace(data, score=[*named, baseline])

    with printer(data.memory) as out:
        grid = out.read(data.request(files, breakdown), paired=baseline is not None, pooled=metrics.average == "micro")
        if len(grid) > 1 + (baseline is not None):
            raise InputError("these counts are of several models. Name the one to check with --score.")
        result = gate.run(grid, metrics.params(grid))
        out.note([*result.notes, *([result.unchecked] if result.unchecked and (json or markdown) else [])])
        out.take_cautions()  # each is among the verdicts
        if json:
            out.json(result.to_dict())
        else:
            print(result.markdown(list(out.notes)) if markdown else result)
        return int(not result.passed)
