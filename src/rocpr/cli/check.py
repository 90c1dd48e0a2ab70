"""`rocpr check`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rocpr._base.display import TextTable, as_markdown, printable
from rocpr._base.errors import InputError, listing, plural
from rocpr.cli.metrics import NO_METRICS, Metrics
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Flag, Json, Seed
from rocpr.cli.output import printer
from rocpr.cli.subjects import NO_BREAKDOWN, Breakdown, load

if TYPE_CHECKING:
    from rocpr._results.gate import Verdict

_MOST_REASONS = 10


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
    from rocpr._inputs.slices import label_of
    from rocpr._results.checklist import Checklist
    from rocpr._results.class_summary import Averages
    from rocpr._results.gate import Requirement
    from rocpr._results.summary import Summary

    requirements = [Requirement.parse(text) for text in require or ()]
    if not requirements and baseline is None:
        raise InputError("there is nothing to check. Give --require 'roc_auc>=0.8', or --baseline COLUMN, or both.")
    if baseline is None and (margin is not None or metrics.metric):
        raise InputError("--metric and --margin are for the comparison with a --baseline. Name one.")
    if baseline is None and strict and not breakdown.by:
        raise InputError("--strict is for the comparison with a --baseline, or for slices. Add --baseline or --by.")
    if confidence is not None and baseline is None and not any(each.end for each in requirements):
        raise InputError("--confidence is for a --baseline, or a bound such as 'roc_auc.low>=0.8'. Add one.")
    confidence = 0.95 if confidence is None else confidence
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
        request = data.request(files)
        if baseline is not None and not breakdown.score_prefix:
            request.require_pairing()
        subjects = load(request, breakdown, pooled=metrics.average == "micro")
        models, compared = subjects.models, [] if baseline is None else metrics.names(["average_precision"])
        asked = metrics.asked([*(each.figure for each in requirements), *compared], subjects)
        required = [(each, where) for each, (_, where) in zip(requirements, asked, strict=False)]
        checklist = Checklist(required, asked[len(required) :], margin or 0.0, confidence, strict, seed)
        judged = subjects.means_of_folds() if breakdown.fold else models
        out.note([*judged[0].notes, *(subjects.undefined() if breakdown.fold else ())])

        slices = subjects.slicing(breakdown) if breakdown.by else None
        names = [*slices.names, *slices.emptied] if slices else []
        whole = checklist.judge(judged, len(names))
        by_slice, unjudged = checklist.judge_slices(models[0], subjects.slices, slices) if slices else ([], [])
        verdicts = whole + by_slice
        out.take_cautions()  # each is among the verdicts
        failed = [verdict for verdict in verdicts if not verdict.passed]
        line = _in_brief(failed or whole)
        if by_slice and not failed:
            line += f" It passes in {plural(len(names) - len(unjudged), 'slice')} too."
        if unjudged:
            said = f"Not checked in full, for lack of a class: {listing([repr(label_of(key)) for key in unjudged])}."
            line += f" {said}"
            out.note([said] if json or markdown else [])
        if json:
            out.json(
                {
                    "passed": not failed,
                    "reason": line,
                    "rows": models[0].rows,
                    "dropped": models[0].dropped,
                    "checks": verdicts,
                }
            )
        elif markdown:
            summary = (
                Averages(models, averages=[metrics.average or "macro"]) if subjects.has_classes else Summary(models)
            )
            grid = TextTable(
                ["Result", "Check"], [["pass" if each.passed else "FAIL", each.reason] for each in verdicts], left=2
            )
            print(f"### rocpr check: {'failed' if failed else 'passed'}\n")
            pooled = "The figures below are of the folds' rows pooled." if breakdown.fold else ""
            print(as_markdown([grid, *out.notes, pooled, *summary.headline_blocks()]))
        else:
            print(printable(line))
        return int(bool(failed))


def _in_brief(verdicts: "list[Verdict]") -> str:
    """One line, of verdicts that all passed or all failed."""
    reasons = [verdict.reason for verdict in verdicts[:_MOST_REASONS]]
    if len(verdicts) > _MOST_REASONS:
        reasons.append(f"and {len(verdicts) - _MOST_REASONS:,} more")
    return f"{'PASS' if verdicts[0].passed else 'FAIL'}: {'; '.join(reasons)}."
