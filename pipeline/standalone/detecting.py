"""Detection in every frame of one source."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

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
    if threads == 1:
        yield from ((frame.number, detector.detect(frame.rgb())) for frame in frames)
        return
    ahead: deque[tuple[int, Future[Detections]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for frame in frames:
            ahead.append((frame.number, pool.submit(detector.detect, frame.rgb())))
            if len(ahead) > threads + 1:
                number, job = ahead.popleft()
                yield number, job.result()
        yield from ((number, job.result()) for number, job in ahead)
