"""The OUTROC table of SAS's PROC LOGISTIC: a finished count table, with running counts at each probability."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from rocpr._base.errors import InputError, option
from rocpr._inputs.options import Origin, RowOptions, refuse_unsupported
from rocpr._inputs.prepare import prepare
from rocpr._inputs.rows import Rows
from rocpr._io.options import FileOptions
from rocpr._io.source import Source
from rocpr._results.core import Core

_MEASURES = {
    "_POS_": "tp",
    "_NEG_": "tn",
    "_FALPOS_": "fp",
    "_FALNEG_": "fn",
    "_SENSIT_": "recall",
    "_1MSPEC_": "fpr",
}
_NEEDED = ("_PROB_", "_POS_", "_NEG_", "_FALPOS_", "_FALNEG_")


def is_outroc(source: Source, label: str | None, scores: Sequence[str]) -> bool:
    return label is None and not scores and set(_NEEDED) <= {name.upper() for name in source.columns}


def frames(ev: Core) -> Iterator[pl.DataFrame]:
    """An evaluation as OUTROC has it: without a row for flagging nothing."""
    from rocpr._streaming import export

    weighting = ev.count_table.weighting
    if weighting.weighted or weighting.is_restated or ev.sample.is_clustered or ev.count_table.bounds:
        raise InputError(
            "an OUTROC table is read as exact counts of independent rows, so it cannot carry weights, a stated "
            "prevalence, clusters or approximate counts. Write --kind all, or keep weights with rocpr count."
        )
    names = {"threshold": "_PROB_"} | {measure: name for name, measure in _MEASURES.items()}
    for number, frame in enumerate(export.table_frames(ev.count_table, list(_MEASURES.values()))):
        yield frame.slice(number == 0).rename(names)


def read(request: FileOptions, keys: Sequence[str]) -> Rows:
    """The table as two rows for each probability, one a class, with how many each stands for."""
    source = request.source
    refuse_unsupported(
        "OUTROC", {name: value or None for name, value in (vars(request) | {"by": keys}).items()}, source.name
    )
    frame = source.read({source.resolve(name): "number" for name in _NEEDED})
    scores, *counts = (column.to_numpy() for column in frame)
    if not len(scores) or np.isnan(np.array([scores, *counts], float)).any():
        raise InputError(f"{source.name} is a SAS OUTROC table that is empty or has empty cells. Remove such rows.")
    order = np.argsort(counts[0] + counts[2], kind="stable")
    scores, (tp, tn, fp, fn) = scores[order], (count[order].astype(float) for count in counts)
    steps = np.diff([tp, fp], prepend=0)
    positives, negatives = tp + fn, fp + tn
    in_order = (scores[1:] >= scores[:-1]) if request.lower_is_positive else (scores[1:] <= scores[:-1])
    adds_up = np.isclose(positives, positives[0], 1e-9, 0) & np.isclose(negatives, negatives[0], 1e-9, 0)
    if (wrong := ~(adds_up & (steps >= 0).all(axis=0) & np.append(True, in_order))).any():
        raise InputError(
            f"{source.locate(int(order[wrong.argmax()]))}: the counts of this SAS OUTROC table do not follow from "
            "the other rows'. It must hold one model (one _SOURCE_ or _STEP_), with counts that grow as _PROB_ "
            f"falls, or as it rises with {option('lower_is_positive', True)}."
        )
    if fn[-1] or tn[-1]:
        raise InputError(
            f"{source.name} is a SAS OUTROC table that stops before every row is flagged. Export all of it."
        )
    if (steps != np.rint(steps)).any():
        raise InputError(
            f"{source.name} is a SAS OUTROC table whose counts are not whole, so it does not say how many rows "
            "lie behind them. Evaluate the rows themselves, with their weights."
        )
    options = RowOptions(
        counts=steps.reshape(-1),
        prevalence=request.prevalence,
        lower_is_positive=request.lower_is_positive,
        origin=Origin(lambda row: source.locate(int(order[row % len(scores)]))),
    )
    rows = prepare(np.arange(steps.size) < len(scores), {"_PROB_": np.tile(scores, 2)}, options)
    rows.source.given, rows.source.kept = int(steps.sum()), None
    rows.source.notes = (f"Read {Path(source.name).name} as a SAS OUTROC table of finished counts.",)
    return rows
