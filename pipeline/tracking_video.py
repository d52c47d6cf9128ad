"""Tracking in one source, without a site."""

import os
from collections import defaultdict

import numpy as np

from detection import Detections, Detector
from pipeline.camera import CameraStages, FrameDetector, scheduled
from pipeline.hub import associate
from pipeline.messages import unpack_path
from pipeline.mot_frames import rows_by_frame, track_rows
from pipeline.progress import Progress, no_progress, watched
from pipeline.recordings import Recording
from pipeline.settings import Settings
from pipeline.video import Frame
from reid import Matcher
from tracking import Associator
from tracking.tracklets import FRAME

WEAK_SHARE = 0.2  # of detections with unbounded scores, the share that cannot start a track


def track_video(
    source: str | os.PathLike[str],
    detections: Detector | np.ndarray | None = None,
    fps: float | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """Track the people in a video or a folder of frames, as `run` would.

    `detections` is another detector, or MOTChallenge rows to use in place of one. `fps` overrides
    the source's timestamps. Returns MOTChallenge rows, (n, 7), with ids from 1.
    """
    settings = settings or Settings()
    if isinstance(detections, np.ndarray):
        detect = replayed(detections)
    else:
        detector = detections or settings.detection.build_detector()
        detect = scheduled(detector, settings.detection.per_second)
    stages = CameraStages(detect, Matcher(), settings.tracking)
    associator = Associator(settings.tracking.max_gap)
    paths: dict[int, bytearray] = defaultdict(bytearray)
    members: dict[int, list[int]] = defaultdict(list)
    with Recording.parse(source, fps).open() as frames:
        for batch in stages.batches(watched(frames, progress)):
            for piece in batch.pieces:
                paths[piece.tracklet] += piece.path
            for tracklet, track in associate(associator, batch).items():
                members[track].append(tracklet)
    tracks = (unpack_path(b"".join(paths[one] for one in group)) for group in members.values())
    return track_rows(enumerate((path[np.argsort(path[:, FRAME])] for path in tracks), 1))


def replayed(rows: np.ndarray) -> FrameDetector:
    """Serve stored detections, whatever the scale of their scores."""
    rows = rows.copy()
    rows[:, 6] = _confidences(rows[:, 6])
    by_frame = rows_by_frame(rows)

    def detect(frame: Frame) -> Detections | None:
        found = by_frame.get(frame.number)
        return None if found is None else Detections(found[:, 2:6], found[:, 6])

    return detect


def _confidences(scores: np.ndarray) -> np.ndarray:
    if len(np.unique(scores)) < 2:
        return np.ones_like(scores)
    if scores.min() >= 0 and scores.max() <= 1:
        return scores
    above_lowest = scores - scores.min()
    odds = (above_lowest / np.quantile(above_lowest[above_lowest > 0], WEAK_SHARE)) ** 2
    return odds / (1 + odds)
