"""How far a person moved between two frames, by FAST corners and pyramidal KLT.

Each person is tracked in a patch of their own, scaled to one height. The work then depends on the
number of people and not on the frame's size, and one set of pixel settings suits everyone.
"""

import cv2
import numpy as np

from detection.halvings import Halvings

PATCH = 64, 72
PERSON_HEIGHT = 56
MAX_CORNERS, MIN_CORNERS = 12, 3
MAX_ROUND_TRIP_ERROR = 0.7  # patch pixels
# Head and trunk, as shares of the box: legs swing, and the box's sides are mostly background.
BODY_LEFT, BODY_RIGHT, BODY_TOP, BODY_BOTTOM = 0.15, 0.85, 0.03, 0.65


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
        left, top, width, height = box.tolist()
        x, y, step = left + width / 2, top + height / 2, height / PERSON_HEIGHT
        first = before.patch(x, y, step, PATCH)
        corner = [x - PATCH[0] / 2 * step, y - PATCH[1] / 2 * step, 0, 0]
        start = self._corners(first, (np.concatenate([box[None], in_front]) - corner) / step)
        if len(start) < MIN_CORNERS:
            return None
        second = after.patch(x + expected[0], y + expected[1], step, PATCH)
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
