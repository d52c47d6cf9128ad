"""Tracking in one source, without a site."""

import os
from collections import defaultdict

import numpy as np
from joblib import cpu_count

from detection import Detector
from pipeline.camera.camera import Camera
from pipeline.camera.stages import CameraStages
from pipeline.hub.associating import associate, build_associator
from pipeline.mot.frames import track_rows
from pipeline.mot.text import read_mot
from pipeline.progress import Progress, no_progress, watched
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.site import default_matcher
from pipeline.standalone.replay import replay
from pipeline.transport.messages import unpack_path
from tracking.tracklets import FRAME


def track_video(
    source: str | os.PathLike[str],
    detections: Detector | np.ndarray | str | os.PathLike[str] | None = None,
    fps: float | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> np.ndarray:
    """Track the people in a video or a folder of frames, as `run` would.

    `detections` is another detector, or MOTChallenge rows or their file to use in place of one.
    `fps` overrides the source's timestamps. Returns MOTChallenge rows, (n, 7), with ids from 1.
    """
    settings = settings or Settings()
    if isinstance(detections, str | os.PathLike):
        detections = read_mot(detections)
    associator = build_associator(settings.tracking)
    paths: dict[int, bytearray] = defaultdict(bytearray)
    members: dict[int, list[int]] = defaultdict(list)
    with Recording.parse(source, fps).open() as video:
        frames = watched(video, progress)
        if isinstance(detections, np.ndarray):
            stages = CameraStages(default_matcher(), settings.tracking)
            batches = replay(stages, frames, detections, video)
        else:
            detector = detections or settings.detection.build_detector()
            batches = Camera(detector, default_matcher(), settings).batches(frames, cpu_count())
        for batch in batches:
            for piece in batch.pieces:
                paths[piece.tracklet] += piece.path
            for tracklet, track in associate(associator, batch).items():
                members[track].append(tracklet)
    tracks = (unpack_path(b"".join(paths[one] for one in group)) for group in members.values())
    return track_rows(enumerate((path[np.argsort(path[:, FRAME])] for path in tracks), 1))
