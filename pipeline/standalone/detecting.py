"""Detection in every frame of one source."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from detection import AcfDetector, Detections, Detector
from pipeline.progress import Progress, no_progress, watched
from pipeline.runs.recordings import Recording
from pipeline.video import Frame

MAX_THREADS = 8


def detect_video(
    source: str | os.PathLike[str],
    detector: Detector | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[np.ndarray]:
    """Yield each frame's MOTChallenge rows, (n, 7) with id -1, in order.

    `threads` share the frames: by default all cores for an `AcfDetector`, and only the caller's
    for any other, which may keep state.
    """
    detector = detector or AcfDetector()
    threads = min(threads or (cpu_count() if type(detector) is AcfDetector else 1), MAX_THREADS)
    with Recording.parse(source).open() as video:
        for number, found in _detected(watched(video, progress), detector, threads):
            labels = np.full((len(found), 2), (number, -1))
            yield np.column_stack([labels, found.boxes, found.scores])


def _detected(
    frames: Iterable[Frame], detector: Detector, threads: int
) -> Iterator[tuple[int, Detections]]:
    def detect(numbered: tuple[int, np.ndarray]) -> tuple[int, Detections]:
        number, image = numbered
        return number, detector.detect(image)

    images = ((frame.number, frame.rgb()) for frame in frames)
    if threads == 1:
        yield from map(detect, images)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(detect, images, buffersize=threads + 1)
