"""Detecting in one camera's frames, without the work that its earlier frames make needless."""

from functools import cache

import numpy as np

from detection import AcfDetector, Detections, Detector
from detection.boxes import crop
from detection.detections import SMALLEST_HEIGHT
from detection.halvings import Halvings
from detection.search import Search, grow
from pipeline.camera.cadence import Cadence
from pipeline.camera.changes import Changes
from pipeline.camera.perspective import Perspective
from pipeline.camera.view import View
from pipeline.video import Frame
from tracking import TrackedBoxes

# Between the scans that rule out less. The last is for a picture in which nothing at all changes.
ALL_HEIGHTS_SECONDS, EVERYTHING_SECONDS, UNCHANGED_SECONDS = 2, 10, 30
SCAN_SHARE = 0.5  # of the looks at a busy picture; the others only find known people again
BUSY = 0.08  # the share of the picture that has changed
NEAR_CHANGE = np.array([0.1, 0.05])  # in heights, from a person's middle


class AcfScanner:
    """Scans where pixels changed, at the heights that people have there.

    Whoever is being followed is looked for where they are expected, changed or not.
    """

    def __init__(self, detector: AcfDetector, view: View, per_second: float, frame: Frame) -> None:
        self._detector = AcfDetector(
            detector.model,
            view.min_height or detector.min_height,
            view.max_height or detector.max_height,
        )
        self._view, self._size = view, frame.size
        self._changes = Changes(frame.size, self._detector.min_height)
        self._perspective = Perspective()
        self._scans = Cadence(per_second * SCAN_SHARE)
        self._all_heights = Cadence(1 / ALL_HEIGHTS_SECONDS)
        self._rescan_at = frame.time
        self._unscanned = np.zeros(self._changes.shape, bool)
        self._partly_scanned = self._unscanned.copy()
        self._in_view = cache(self._middles_in_view)

    def look(self, frame: Frame, expected: np.ndarray) -> Detections:
        search = self._plan(frame, expected)
        if search is None and not len(expected):
            return Detections.empty()
        image = Halvings(frame.rgb())
        candidates = self._detector.candidates(image, search) if search else Detections.empty()
        return self._detector.judge(image, candidates, expected)

    def may_have_changed(self, frame: Frame) -> bool:
        """Whether any of the picture differs from when it was last scanned."""
        self._unscanned |= self._changes.update(frame)
        return bool(self._unscanned.any())

    def learn(self, tracked: TrackedBoxes) -> None:
        self._perspective.learn(tracked)

    def _plan(self, frame: Frame, expected: np.ndarray) -> Search | None:
        square, area = self._changes.square, self._unscanned
        area |= self._changes.update(frame)
        if not self._detector.model.refiner:
            for box in expected:
                crop(area, box / square)[:] = True
        changed = np.count_nonzero(area) / area.size
        if not self._scans.is_due(frame.time) and changed > BUSY and self._detector.model.refiner:
            return None
        if changed:
            self._unscanned = np.zeros_like(area)
            self._partly_scanned |= area
            self._rescan_at = min(self._rescan_at, frame.time + EVERYTHING_SECONDS)
        if all_heights := self._all_heights.is_due(frame.time):
            area, self._partly_scanned = self._partly_scanned, np.zeros_like(area)
            if frame.time >= self._rescan_at:
                area[:], self._rescan_at = True, frame.time + UNCHANGED_SECONDS
        if not area.any():
            return None
        rows = (np.arange(len(area)) + 0.5) * square

        @cache
        def middles(height: float) -> np.ndarray:
            grid = grow(area, NEAR_CHANGE * height / square) & self._in_view(height)
            if not all_heights:
                grid &= self._perspective.allows(height, rows + height / 2)[:, None]
            return grid

        return Search(square, middles)

    def _middles_in_view(self, height: float) -> np.ndarray | bool:
        if not (self._view.region or self._view.masks):
            return True
        down, across = (np.indices(self._changes.shape).reshape(2, -1) + 0.5) * self._changes.square
        boxes = np.column_stack([across, down - height / 2, 0 * down, np.full_like(down, height)])
        admitted = self._view.admits(boxes, self._size).reshape(self._changes.shape)
        return grow(admitted, (1, 1))


class WholeFrameScanner:
    """Runs any other detector on whole frames, unless nothing has changed since it last did."""

    def __init__(self, detector: Detector, view: View, frame: Frame) -> None:
        self._detector = detector
        self._heights = view.min_height, view.max_height
        self._changes = Changes(frame.size, view.min_height or SMALLEST_HEIGHT)
        self._everything = Cadence(1 / EVERYTHING_SECONDS)
        self._found = Detections.empty()
        self._asked_about: int | None = None

    def is_stale(self, frame: Frame) -> bool:
        """Whether the frame needs detections of its own. It says so once, and then expects them."""
        asked, self._asked_about = self._asked_about == frame.number, frame.number
        if asked:
            return False
        return bool(self._changes.update(frame).any()) | self._everything.is_due(frame.time)

    def take(self, found: Detections) -> None:
        self._found = found.of_heights(*self._heights)

    def look(self, frame: Frame, expected: np.ndarray) -> Detections:
        if self.is_stale(frame):
            self.take(self._detector.detect(frame.rgb()))
        return self._found

    def may_have_changed(self, frame: Frame) -> bool:
        return True  # `look` finds that out, and costs little if it has not

    def learn(self, tracked: TrackedBoxes) -> None:
        pass
