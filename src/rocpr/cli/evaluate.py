"""`rocpr evaluate`."""

from typing import Any, Literal

from rocpr._base.errors import InputError, listing
from rocpr.cli.metrics import BOTH_AREAS, NO_METRICS, NOT_RESAMPLED, Metrics, Resamples
from rocpr.cli.options import NO_DATA_OPTIONS, Data, Files, Flag, Json, Level, Seed
from rocpr.cli.output import printer
from rocpr.cli.sections import Section, class_slices, histograms, intervals, skill_tests, slices
from rocpr.cli.subjects import NO_BREAKDOWN, Breakdown, load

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
    from rocpr._inference.engine import RESAMPLES

    if plot and json:
        raise InputError("--plot draws in the terminal, so it cannot go with --json. Use rocpr plot for a file.")
    with printer(data.memory) as out:
        subjects = load(data.request(files), breakdown, pooled=metrics.average in (None, "micro"))
        out.note(subjects.notes)
        models, has_classes = subjects.models, subjects.has_classes
        draws = RESAMPLES if resamples is None else resamples
        asked = metrics.asked(metrics.names(BOTH_AREAS if method else ()), subjects, threshold_is_used=not has_classes)
        means = subjects.means_of_folds() if breakdown.fold and len(subjects.defined) > 1 else []
        out.note(note for mean in means for note in mean.notes)
        sections: list[Section] = [intervals(subjects, means, asked, method, level, draws, seed)] if asked else []
        if has_classes:
            from rocpr._results.class_summary import Averages

            if binary := [flag for flag, given in (("--histogram", histogram), ("--skill-test", skill_test)) if given]:
                raise InputError(
                    f"{listing(binary)} is for one class at a time. Use --score, --positive and --one-vs-rest."
                )
            summary: Any = Averages(models, level, [metrics.average] if metrics.average else [])
            if subjects.class_slices:
                sections.append(class_slices(subjects.class_slices, means, metrics.average or "macro", level))
        else:
            from rocpr._results.summary import Summary

            summary = Summary(models, metrics.cut(subjects), level)
            sections += [skill_tests(models, level, draws, seed)] if skill_test else []
            sections += [histograms(models)] if histogram else []
            sections += [slices(subjects.groups, summary.threshold_of, level)] if subjects.groups else []

        if resamples is not None and not any(section.is_resampled for section in sections):
            out.note([NOT_RESAMPLED])
        if json:
            result = summary.to_dict()
            for section in sections:
                for model, more in zip(result["models"], section.json(), strict=True):
                    model.update(more)
            out.json(result)
            return
        out.text([*summary.blocks(), *(block for section in sections for block in section.blocks())])
        if plot:
            from rocpr.plot._terminal import draw

            print("\n" + draw([ev for model in models for ev in model.values()] if has_classes else models))
