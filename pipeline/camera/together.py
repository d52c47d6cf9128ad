"""Several cameras that share a detector, which gets their frames at once if it is on a GPU."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import cast

from detection import Detector
from detection.detections import BatchDetector
from pipeline.camera.camera import Camera
from pipeline.camera.scanner import WholeFrameScanner
from pipeline.transport.messages import Batch
from pipeline.video import Frame


def detect_together(cameras: Sequence[Camera], frames: Sequence[Frame]) -> None:
    """Run the detector once, for those of the cameras whose `step` will need it on their frame.

    Each camera must step through its frame next. It does nothing unless the detector is batched.
    """
    if cameras and getattr(cameras[0].detector, "batched", False):
        asked = [
            (one.awaits_detections(frame), frame)
            for one, frame in zip(cameras, frames, strict=True)
        ]
        _detect(cameras[0].detector, [(scanner, frame) for scanner, frame in asked if scanner])


def batches_together(
    cameras: Sequence[Camera], sources: Sequence[Iterable[Frame]], threads: int = 1
) -> Iterator[tuple[int, Batch]]:
    """Each camera's `batches` of its source, side by side, with the camera's index."""
    if not (cameras and getattr(cameras[0].detector, "batched", False)):
        pairs = enumerate(zip(cameras, sources, strict=True))
        streams = [zip(repeat(at), one.batches(frames, threads)) for at, (one, frames) in pairs]
        yield from heapq.merge(*streams, key=lambda item: item[1].time)
        return
    unread = dict(enumerate(map(iter, sources)))
    while unread:
        waiting = {}
        for index, frames in list(unread.items()):
            for frame in frames:
                if scanner := cameras[index].awaits_detections(frame):
                    waiting[index] = scanner, frame
                    break
                if batch := cameras[index].step(frame):
                    yield index, batch
            else:
                del unread[index]
                yield index, cameras[index].finish()
        _detect(cameras[0].detector, list(waiting.values()))
        for index, (_, frame) in waiting.items():
            if batch := cameras[index].step(frame):
                yield index, batch


def _detect(detector: Detector, waiting: list[tuple[WholeFrameScanner, Frame]]) -> None:
    if waiting:
        results = cast(BatchDetector, detector).detect_all([frame.rgb() for _, frame in waiting])
        for (scanner, _), found in zip(waiting, results, strict=True):
            scanner.take(found)
