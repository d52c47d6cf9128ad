"""Detection in every frame of one source."""

import os
from collections.abc import Iterator

import numpy as np

from detection import AcfDetector, Detections, Detector
from pipeline.camera import detected
from pipeline.progress import Progress, no_progress, watched
from pipeline.recordings import Recording


def detect_video(
    source: str | os.PathLike[str],
    detector: Detector | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[np.ndarray]:
    """Yield each frame's MOTChallenge rows, (n, 7) with id -1, in order.

    `threads` share the frames: by default all cores for an `AcfDetector`, and one for any other.
    """
    with Recording.parse(source).open() as video:
        frames = watched(video, progress)
        for frame, result in detected(frames, detector or AcfDetector(), threads=threads):
            found = result or Detections.empty()
            labels = np.full((len(found), 2), (frame.number, -1))
            yield np.column_stack([labels, found.boxes, found.scores])
