"""Running the detector on a stream of frames, ahead of the tracker where cores are spare."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from joblib import cpu_count

from detection import AcfDetector, Detections, Detector
from pipeline.camera.cadence import Cadence
from pipeline.video import Frame

MAX_THREADS = 8
MAX_FRAMES_AHEAD = 32

DetectedFrame = tuple[Frame, Detections | None]
"""A frame and its detections, or None where the frame is left to the tracker."""


def detected(
    frames: Iterable[Frame],
    detector: Detector,
    per_second: float | None = None,
    threads: int | None = None,
) -> Iterator[DetectedFrame]:
    """Detect that many times a second, or in every frame. The order is kept.

    By default our own detector gets a thread for each core, and any other, which may keep state,
    gets the caller's.
    """
    cadence = Cadence(per_second) if per_second else None
    due = ((frame, cadence is None or cadence.is_due(frame.time)) for frame in frames)
    threads = min(threads or (cpu_count() if type(detector) is AcfDetector else 1), MAX_THREADS)
    if threads == 1:
        yield from ((frame, detector.detect(frame.rgb()) if now else None) for frame, now in due)
        return
    ahead: deque[tuple[Frame, Future[Detections] | None]] = deque()

    def oldest() -> DetectedFrame:
        frame, future = ahead.popleft()
        return frame, None if future is None else future.result()

    with ThreadPoolExecutor(threads) as pool:
        for frame, now in due:
            ahead.append((frame, pool.submit(detector.detect, frame.rgb()) if now else None))
            while len(ahead) > MAX_FRAMES_AHEAD or sum(bool(job) for _, job in ahead) > threads + 1:
                yield oldest()
        while ahead:
            yield oldest()
