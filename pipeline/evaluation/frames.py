"""True and found boxes, side by side in each frame."""

from typing import NamedTuple

import numpy as np

from detection.boxes import iou
from pipeline.mot.frames import rows_by_frame
from pipeline.mot.truth import MATCH_IOU
from tracking.assignment import assign


class ComparedFrame(NamedTuple):
    true_ids: np.ndarray
    found: np.ndarray  # rows
    overlaps: np.ndarray  # (true, found)


def compare_frames(truth: np.ndarray, found: np.ndarray) -> list[ComparedFrame]:
    """Each frame with a box. True rows of score 0 are left out, with the boxes that match them."""
    true_frames, found_frames = rows_by_frame(truth), rows_by_frame(found)
    frames = []
    for number in sorted(true_frames.keys() | found_frames.keys()):
        true, rows = true_frames.get(number, truth[:0]), found_frames.get(number, found[:0])
        overlaps = iou(true[:, 2:6], rows[:, 2:6])
        if (ignored := true[:, 6] == 0).any():
            pairs = assign(np.where(overlaps >= MATCH_IOU, overlaps, 0))
            excused = [column for row, column in pairs if ignored[row]]
            true, rows = true[~ignored], np.delete(rows, excused, axis=0)
            overlaps = np.delete(overlaps[~ignored], excused, axis=1)
        frames.append(ComparedFrame(true[:, 1], rows, overlaps))
    return frames
