"""How far a person moved between two frames, by FAST corners and pyramidal KLT.

Each person is tracked in a patch of their own, scaled to one height. The work then depends on the
number of people and not on the frame's size, and one set of pixel settings suits everyone.
"""

import math

import cv2
import numpy as np

from detection.boxes import centres

PATCH = 80
PERSON_HEIGHT = 56
MAX_CORNERS, MIN_CORNERS = 12, 3
MAX_ROUND_TRIP_ERROR = 0.7  # patch pixels
# Head and trunk, as shares of the box: legs swing, and the box's sides are mostly background.
BODY_LEFT, BODY_RIGHT, BODY_TOP, BODY_BOTTOM = 0.15, 0.85, 0.03, 0.65


class Halvings:
    """A grey frame and its halvings, made as needed, from which to cut patches without aliasing."""

    def __init__(self, grey: np.ndarray) -> None:
        self._levels = [grey]

    def patch(self, corner: np.ndarray, step: float) -> np.ndarray:
        """The square that starts at `corner` and has one pixel for every `step` of the frame's."""
        level = max(math.floor(math.log2(step) + 0.4), 0)
        while len(self._levels) <= level and min(self._levels[-1].shape) >= 2:
            last = self._levels[-1]
            self._levels.append(cv2.resize(last, None, fx=0.5, fy=0.5))
        level = min(level, len(self._levels) - 1)
        x, y = (corner + step / 2) / 2**level - 0.5
        to_frame = np.array([[step / 2**level, 0, x], [0, step / 2**level, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        source = self._levels[level]
        return cv2.warpAffine(source, to_frame, (PATCH, PATCH), None, flags, cv2.BORDER_REPLICATE)


class BoxFlow:
    def __init__(self) -> None:
        self._fast = cv2.FastFeatureDetector.create(threshold=4)

    def measure(
        self,
        before: Halvings,
        after: Halvings,
        box: np.ndarray,
        expected: np.ndarray,
        in_front: np.ndarray,
    ) -> np.ndarray | None:
        """The box's shift (x, y) in pixels, or None if too few corners could be followed.

        The search starts from the `expected` shift. Corners under the boxes `in_front` belong to
        other people, and are left out.
        """
        step = box[3] / PERSON_HEIGHT
        corner = centres(box) - PATCH / 2 * step
        first, second = before.patch(corner, step), after.patch(corner + expected, step)
        boxes = np.vstack([box, in_front])
        boxes[:, :2] -= corner
        start = self._corners(first, boxes / step)
        if len(start) < MIN_CORNERS:
            return None
        end, found = _follow(first, second, start)
        back, returned = _follow(second, first, end)
        reliable = found & returned & (np.abs(back - start).max(1) < MAX_ROUND_TRIP_ERROR)
        shifts = np.sort((end - start)[reliable], axis=0)
        if len(shifts) < MIN_CORNERS:
            return None
        median = (shifts[len(shifts) // 2] + shifts[(len(shifts) - 1) // 2]) / 2
        return expected + median * step

    def _corners(self, patch: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The strongest corners on the body in the first box, outside the other boxes."""
        (left, top, width, height), *others = boxes.tolist()
        # FAST needs three pixels around a corner, and reports none nearer the edge than that.
        rows = _span(top + BODY_TOP * height - 3, top + BODY_BOTTOM * height + 3)
        columns = _span(left + BODY_LEFT * width - 3, left + BODY_RIGHT * width + 3)
        mask = np.ones_like(patch)
        for left, top, width, height in others:
            mask[_span(top, top + height), _span(left, left + width)] = 0
        found = self._fast.detect(patch[rows, columns], mask[rows, columns])
        best = sorted(found, key=lambda corner: -corner.response)[:MAX_CORNERS]
        points = [(corner.pt[0] + columns.start, corner.pt[1] + rows.start) for corner in best]
        return np.array(points, np.float32)


def _span(low: float, high: float) -> slice:
    return slice(max(round(low), 0), max(round(high), 0))


def _follow(first: np.ndarray, second: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, ...]:
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, np.empty_like(points), winSize=(8, 8), maxLevel=1, criteria=stop
    )
    return moved, found[:, 0] == 1
