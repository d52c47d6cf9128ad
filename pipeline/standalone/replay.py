"""Stored detections, from any detector, in the place of ours."""

from collections.abc import Iterable, Iterator

import numpy as np

from detection import Detections
from detection.boxes import share_in_frame
from pipeline.camera.stages import CameraStages
from pipeline.mot.frames import rows_by_frame
from pipeline.transport.messages import Batch
from pipeline.video import Frame, Source

# Scores on an unknown scale can start a track from this far along their range. Unlike a rank, that
# does not depend on how many weak detections the file keeps.
WEAK_RANGE = 0.25


def replay(
    stages: CameraStages, frames: Iterable[Frame], rows: np.ndarray, source: Source
) -> Iterator[Batch]:
    """Track the frames of a source by its MOTChallenge rows, whatever their scale of scores."""
    if len(rows) and (fault := _fault(rows[:, 0], rows[:, 2:6], source)):
        raise ValueError(
            f"The detections do not fit the video: {fault}. They must be "
            "frame,id,left,top,width,height,score, in pixels, with frames from 1."
        )
    by_frame = rows_by_frame(np.column_stack([rows[:, :6], _confidences(rows[:, 6])]))

    def find(frame: Frame, expected: np.ndarray) -> Detections:
        found = by_frame[frame.number]
        return Detections(found[:, 2:6], found[:, 6])

    for frame in frames:
        if batch := stages.step(frame, find if frame.number in by_frame else None):
            yield batch
    yield stages.finish()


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
    odds = (above_lowest / (WEAK_RANGE * np.quantile(above_lowest[above_lowest > 0], 0.99))) ** 2
    return odds / (1 + odds)
