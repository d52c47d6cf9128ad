"""Detection in every frame of one source."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from detection import AcfDetector, Detector
from pipeline.progress import Progress, no_progress, watched
from pipeline.recordings import Recording

MAX_THREADS = 8


def detect_video(
    source: str | os.PathLike[str],
    detector: Detector | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[np.ndarray]:
    """Yield each frame's MOTChallenge rows, (n, 7) with id -1, in order.

    Frames are shared among `threads`, all cores by default, so the detector must be thread-safe.
    """
    finder = detector or AcfDetector()
    threads = threads or min(cpu_count(), MAX_THREADS)

    def rows(number: int, rgb: np.ndarray) -> np.ndarray:
        found = finder.detect(rgb)
        return np.column_stack([np.full((len(found), 2), (number, -1)), found.boxes, found.scores])

    waiting: deque[Future[np.ndarray]] = deque()
    with Recording.parse(source).open() as frames, ThreadPoolExecutor(threads) as pool:
        for frame in watched(frames, progress):
            waiting.append(pool.submit(rows, frame.number, frame.rgb()))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
