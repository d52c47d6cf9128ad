"""Stored detections, from any detector, in the place of ours."""

from collections.abc import Iterable, Iterator

import numpy as np

from detection import Detections
from detection.boxes import share_in_frame
from pipeline.camera import DetectedFrame
from pipeline.mot_frames import rows_by_frame
from pipeline.video import Frame, Source

WEAK_SHARE = 0.2  # of detections with scores on an unknown scale: those that cannot start a track


def replayed(frames: Iterable[Frame], rows: np.ndarray, source: Source) -> Iterator[DetectedFrame]:
    """Pair the frames of a source with its MOTChallenge rows, whatever their scale of scores."""
    if len(rows) and (fault := _fault(rows[:, 0], rows[:, 2:6], source)):
        raise ValueError(
            f"The detections do not fit the video: {fault}. They must be "
            "frame,id,left,top,width,height,score, in pixels, with frames from 1."
        )
    by_frame = rows_by_frame(np.column_stack([rows[:, :6], _confidences(rows[:, 6])]))
    for frame in frames:
        found = by_frame.get(frame.number)
        yield frame, None if found is None else Detections(found[:, 2:6], found[:, 6])


def _fault(frames: np.ndarray, boxes: np.ndarray, source: Source) -> str | None:
    in_frame = share_in_frame(boxes, source.size)
    if not 1 <= frames.min() <= (source.frame_count or np.inf):
        return f"their first frame is {frames.min():.0f}"
    if boxes.max() < 2:
        return "their boxes are fractions of the frame"
    if len(boxes) > 20 and (boxes[:, 2:] > boxes[:, :2]).all() and (in_frame < 0.9).mean() > 0.3:
        return "their boxes seem to be pairs of corners"
    if (in_frame == 0).mean() > 0.25:
        return "many lie outside its {}×{} pixels".format(*source.size)
    return None


def _confidences(scores: np.ndarray) -> np.ndarray:
    if len(np.unique(scores)) < 2:
        return np.ones_like(scores)
    if scores.min() >= 0 and 0.7 <= scores.max() <= 1:
        return scores
    if scores.min() >= 0 and scores.max() <= 100 and np.median(scores) >= 50:
        return scores / 100
    above_lowest = scores - scores.min()
    odds = (above_lowest / np.quantile(above_lowest[above_lowest > 0], WEAK_SHARE)) ** 2
    return odds / (1 + odds)
