"""One camera, from frames to batches of described tracklets."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from detection import AcfDetector, Detections, Detector
from pipeline.camera.cadence import TOLERANCE, Cadence
from pipeline.camera.scanner import AcfScanner, WholeFrameScanner
from pipeline.camera.stages import CameraStages
from pipeline.camera.view import View
from pipeline.settings import Settings
from pipeline.transport.messages import Batch
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes

LIVE_BATCHES_PER_SECOND = 3
QUIET_BATCHES = 5  # of a file with nobody in it, which are sent as one
FRAMES_AHEAD = 6
PIXELS_AT_ONCE = 4_000_000  # that are decoded before any are looked at
REST_SECONDS = 1.0  # between looks at a still picture that holds only scenery


class Camera:
    """Detects, follows and describes the people in one recording or live connection.

    It gives a batch each second, or three if it is `live`. Its frames must have one size.

    Attributes:
        detection_share: The share of the due detector runs that are made; lower it under load.
        detections, skipped_detections: How many were made, and left out for that reason.

    >>> camera = Camera(AcfDetector(), Matcher(), Settings())
    >>> camera.step(Frame.from_array(np.zeros((240, 320, 3), np.uint8), 1, 0.0)).pieces
    []
    """

    def __init__(
        self,
        detector: Detector,
        matcher: Matcher,
        settings: Settings,
        view: View | None = None,
        live: bool = False,
    ) -> None:
        self.detector = detector
        self.detection_share = 1.0
        self.detections = self.skipped_detections = 0
        self._per_second = settings.detection.per_second
        self._view = view or View()
        self._stages = CameraStages(
            matcher, settings.tracking, LIVE_BATCHES_PER_SECOND if live else 1
        )
        self._scanner: AcfScanner | WholeFrameScanner | None = None
        self._cadence = Cadence(settings.detection.per_second)
        self._live = live
        self._quiet_batches, self._settling = 0, settings.tracking.max_gap + QUIET_BATCHES
        self._credit = 0.5
        self._due = 0, False  # a frame's number, and whether to detect in it
        self._rests_until = 0.0

    @property
    def tracked(self) -> TrackedBoxes:
        """Where everyone was last seen."""
        return self._stages.tracked

    def step(self, frame: Frame) -> Batch | None:
        """Take in the next frame, and return a batch if one is due."""
        due = self._is_due(frame)
        if resting := frame.time < self._rests_until:
            due = due and self._scanner_for(frame).may_have_changed(frame)
        batch = self._stages.step(frame, self._find if due else None, flow=not resting)
        if due:
            self._learn(frame)
        return None if batch is None or self._is_needless(batch) else batch

    def finish(self) -> Batch:
        """The last batch, which ends every tracklet."""
        return self._stages.finish()

    def batches(self, frames: Iterable[Frame], threads: int = 1) -> Iterator[Batch]:
        """Step through the frames and finish. A second thread decodes ahead."""
        frames = _read_ahead(frames) if threads > 1 else self._in_bursts(frames)
        yield from filter(None, map(self.step, frames))
        yield self.finish()

    def awaits_detections(self, frame: Frame) -> WholeFrameScanner | None:
        """If `step` would run the detector on this whole frame, what to hand the result to."""
        if self._is_due(frame) and isinstance(
            scanner := self._scanner_for(frame), WholeFrameScanner
        ):
            return scanner if scanner.is_stale(frame) else None
        return None

    def _in_bursts(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Decoding and tracking push each other out of the processor's caches, so take long turns.

        With nobody to track, it is quicker to decode into the same few buffers.
        """
        source = iter(frames)
        for frame in source:
            yield frame
            if len(self.tracked.ids) and not self._rests_until:
                burst = deque(islice(source, PIXELS_AT_ONCE // math.prod(frame.size)))
                while burst:
                    yield burst.popleft()

    def _learn(self, frame: Frame) -> None:
        """After a look. A post that passes for a person must not keep an empty scene busy."""
        tracked, self._rests_until = self.tracked, 0
        if len(tracked.ids):
            self._scanner_for(frame).learn(tracked)
            if tracked.scenery.all() and tracked.scores.all():
                self._rests_until = frame.time + REST_SECONDS - TOLERANCE

    def _is_needless(self, batch: Batch) -> bool:
        """Long after the last person in a file, the hub has nothing to do but show progress."""
        if batch.pieces or self._live:
            self._quiet_batches = 0
            return False
        self._quiet_batches += 1
        return self._quiet_batches > self._settling and self._quiet_batches % QUIET_BATCHES != 0

    def _is_due(self, frame: Frame) -> bool:
        if self._due[0] != frame.number:
            wanted = self._cadence.is_due(frame.time)
            self._credit += wanted * self.detection_share
            due = wanted and self._credit >= 1
            self._credit -= due
            self.detections += due
            self.skipped_detections += wanted and not due
            self._due = frame.number, due
        return self._due[1]

    def _find(self, frame: Frame, expected: np.ndarray) -> Detections:
        found = self._scanner_for(frame).look(frame, expected)
        if found and (self._view.region or self._view.masks):
            return found[self._view.admits(found.boxes, frame.size)]
        return found

    def _scanner_for(self, frame: Frame) -> AcfScanner | WholeFrameScanner:
        if self._scanner is None:
            if type(self.detector) is AcfDetector:
                self._scanner = AcfScanner(self.detector, self._view, self._per_second, frame)
            else:
                self._scanner = WholeFrameScanner(self.detector, self._view, frame)
        return self._scanner


def _read_ahead(frames: Iterable[Frame]) -> Iterator[Frame]:
    source = iter(frames)

    def read() -> list[Frame]:
        return list(islice(source, FRAMES_AHEAD))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(read)
        while some := coming.result():
            coming = pool.submit(read)
            yield from some
