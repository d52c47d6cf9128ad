"""Telling a person who stands still from a poster or a post."""

import cv2
import numpy as np

from detection.boxes import centres
from detection.halvings import Halvings

WALKED = 0.6  # in heights: further than a passer-by can drag a box
PATCH = 12, 32
STIR_LEVELS, STIR_AREA = 10, 0.02  # this share of a patch must change by this many grey levels
# Of the seconds watched: shadows and passers-by stir scenery too, but less often.
STIRRING_SHARE, DOUBTFUL_STIRRING_SHARE = 0.1, 0.4
FROZEN_SECONDS = 8


class Life:
    """Someone who has walked is alive for good. Until then, their pixels must stir now and then."""

    def __init__(self, box: np.ndarray) -> None:
        self._first = np.array([*centres(box), box[3]])
        self._strayed = 0.0
        self._seconds = self._stirs = 0
        self._last: tuple[float, np.ndarray, np.ndarray] | None = None

    def observe(self, time: float, box: np.ndarray, grey: Halvings | None) -> None:
        """`grey` is None while someone else overlaps the box."""
        if self._strayed > WALKED:
            return
        self._strayed = float(np.linalg.norm([*centres(box), box[3]] - self._first) / box[3])
        if grey is None:
            self._last = None
        elif self._last is None or time - self._last[0] > 0.95:
            if self._last:
                _, place, before = self._last
                change = cv2.subtract(_patch(grey, place), before, dtype=cv2.CV_32F)
                stirred = np.abs(change - change.mean()) > STIR_LEVELS
                self._seconds += 1
                self._stirs += bool(stirred.mean() > STIR_AREA)
            self._last = time, box, _patch(grey, box)

    def is_frozen(self, convincing: bool) -> bool:
        """What looks very like a person has the benefit of the doubt for a while."""
        least = STIRRING_SHARE if convincing else DOUBTFUL_STIRRING_SHARE
        if self._strayed > WALKED or self._stirs > least * self._seconds:
            return False
        if self._seconds >= FROZEN_SECONDS:
            return True
        return not convincing and (self._seconds > 0 or self._strayed < WALKED / 3)


def _patch(grey: Halvings, box: np.ndarray) -> np.ndarray:
    x, y = centres(box)
    return grey.patch(x, y, box[3] / PATCH[1], PATCH)
