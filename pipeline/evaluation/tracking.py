"""HOTA, IDF1 and MOTA, from TrackEval (Luiten et al., IJCV 2021)."""

import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pipeline.evaluation.frames import ComparedFrame

# Its metrics need only NumPy and SciPy. As a dependency it would bring the desktop OpenCV, whose
# files overwrite those of the headless one.
INSTALL_TRACKEVAL = "pip install --no-deps trackeval"
IDS_AT_ONCE = 512  # its HOTA and IDF1 take about 200 bytes for each pair of a true and a found id


class _Step(NamedTuple):
    true_ids: np.ndarray
    found_ids: np.ndarray
    overlaps: np.ndarray


@dataclass(frozen=True)
class TrackingScore:
    hota: float
    idf1: float
    mota: float
    switches: int


def has_trackeval() -> bool:
    return find_spec("trackeval") is not None


def score_tracking(frames: Sequence[ComparedFrame]) -> TrackingScore:
    """Score frames as one sequence."""
    with redirect_stdout(io.StringIO()):  # it prints which of its optional packages are missing
        from trackeval.metrics import CLEAR, HOTA, Identity

    steps = [_Step(one.true_ids, one.found[:, 1], one.overlaps) for one in frames]
    whole = _as_sequence(steps)
    parts = [_as_sequence(part) for part in _independent_parts(whole)]
    quiet = {"PRINT_CONFIG": False}
    clear = CLEAR(dict(quiet)).eval_sequence(whole)
    hota, identity = (
        metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, parts))))
        for metric in (HOTA(), Identity(dict(quiet)))
    )
    return TrackingScore(
        hota=100 * float(hota["HOTA"].mean()),
        idf1=100 * float(identity["IDF1"]),
        mota=100 * float(clear["MOTA"]),
        switches=int(clear["IDSW"]),
    )


def _as_sequence(steps: Sequence[_Step]) -> dict[str, Any]:
    """As TrackEval takes it, with each side's ids counted from 0."""
    data = {"num_timesteps": len(steps), "similarity_scores": [one.overlaps for one in steps]}
    for place, side in enumerate(("gt", "tracker")):
        ids = [step[place] for step in steps]
        known = np.unique(np.concatenate([[], *ids]))
        data[f"{side}_ids"] = [np.searchsorted(known, some) for some in ids]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(known), sum(map(len, ids))
    return data


def _independent_parts(sequence: dict[str, Any]) -> list[list[_Step]]:
    """Sets of ids whose boxes never touch another set's. Scored apart, they give the same total."""
    people = sequence["num_gt_ids"]
    size = people + sequence["num_tracker_ids"]
    columns = sequence["gt_ids"], sequence["tracker_ids"], sequence["similarity_scores"]
    steps = [_Step(true, people + found, iou) for true, found, iou in zip(*columns, strict=True)]
    touching = {
        pair
        for true, found, overlaps in steps
        for rows, places in [np.nonzero(overlaps)]
        for pair in zip(true[rows].tolist(), found[places].tolist(), strict=True)
    }
    ends = np.array([*touching], int).reshape(-1, 2).T
    groups = connected_components(coo_array((np.ones(len(touching)), ends), (size, size)))[1]
    part_of = (np.cumsum(np.bincount(groups)) // IDS_AT_ONCE)[groups]
    parts = defaultdict(list)
    for true, found, overlaps in steps:
        for part in {*part_of[true].tolist(), *part_of[found].tolist()}:
            rows, places = part_of[true] == part, part_of[found] == part
            parts[part].append(_Step(true[rows], found[places], overlaps[rows][:, places]))
    return [*parts.values()] or [[]]
