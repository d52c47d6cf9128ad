"""How well boxes cover the people: average precision, and Dollár's log-average miss rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.evaluation.frames import ComparedFrame
from pipeline.mot.truth import MATCH_IOU

FALSE_PER_FRAME = np.logspace(-2, 0, 9)


@dataclass(frozen=True)
class DetectionScore:
    """At an overlap of 0.5. `miss_rate` is averaged from 0.01 to 1 false boxes a frame."""

    ap: float
    miss_rate: float
    recall: float
    precision: float


def score_detection(frames: Sequence[ComparedFrame], frame_count: int) -> DetectionScore:
    """`frame_count` includes the frames that are empty."""
    people = max(sum(len(frame.true_ids) for frame in frames), 1)
    scores = np.concatenate([[], *(frame.found[:, 6] for frame in frames)])
    hits = np.concatenate([np.empty(0, bool), *map(_hits, frames)])[
        np.argsort(-scores, kind="stable")
    ]
    right, wrong = np.cumsum(hits), np.cumsum(~hits)
    best_precision = np.maximum.accumulate((right / (right + wrong))[::-1])[::-1]
    reached = np.searchsorted(wrong, FALSE_PER_FRAME * frame_count, side="right")
    misses = 1 - np.r_[0, right][reached] / people
    return DetectionScore(
        ap=100 * float(best_precision[hits].sum()) / people,
        miss_rate=100 * float(np.exp(np.log(np.maximum(misses, 1e-10)).mean())),
        recall=100 * int(hits.sum()) / people,
        precision=100 * int(hits.sum()) / max(len(hits), 1),
    )


def _hits(frame: ComparedFrame) -> np.ndarray:
    """Boxes claim people in order of score, each the one whom it overlaps most."""
    hits, free = np.zeros(len(frame.found), bool), frame.overlaps.copy()
    for box in np.argsort(-frame.found[:, 6], kind="stable") if len(free) else ():
        person = free[:, box].argmax()
        if free[person, box] >= MATCH_IOU:
            hits[box], free[person] = True, 0
    return hits
