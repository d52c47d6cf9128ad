"""Evidence, as log odds, that one tracklet continues another."""

from dataclasses import dataclass

import numpy as np

from detection.boxes import centres
from tracking.tracklets import BOX, TIME

PRIOR = 5.0  # for a tracklet that starts at once, just where another ended
# How far people stray from a straight line, in heights (x, y), at once and after a second.
STRAY, STRAY_PER_SECOND = np.array([0.15, 0.1]), np.array([0.2, 0.08])
RESIZE, RESIZE_PER_SECOND = 0.12, 0.04
EVEN_RATIO, RATIO_WEIGHT = 1.35, 10.0
MAX_APPEARANCE_EVIDENCE = 3.0


@dataclass(frozen=True)
class Terminus:
    """The first or the last moments of a tracklet."""

    path: np.ndarray
    vectors: list[np.ndarray]


def motion_evidence(before: np.ndarray, after: np.ndarray) -> float:
    """Whether the path `before`, continued in a straight line, meets the path `after`."""
    last, first = before[-1, BOX], after[0, BOX]
    gap, height = after[0, TIME] - before[-1, TIME], (last[3] + first[3]) / 2
    expected = (_velocity(before) + _velocity(after)) / 2 * gap
    turn = (_velocity(before) - _velocity(after)) * gap
    miss = (centres(first) - centres(last) - expected) / height
    spread, resize = STRAY + STRAY_PER_SECOND * gap, RESIZE + RESIZE_PER_SECOND * gap
    errors = [*miss / spread, *turn / height / spread / 3, np.log(first[3] / last[3]) / resize]
    # Student's t, not a Gaussian: people do stop and turn while hidden.
    misfit = 4 * np.log1p(np.square(errors).sum() / 5)
    return float(PRIOR - misfit - np.log(spread / STRAY).sum())


def _velocity(path: np.ndarray) -> np.ndarray:
    """The least-squares velocity, shrunk towards rest where the path is too short to tell."""
    times = path[:, TIME] - path[:, TIME].mean()
    return times @ centres(path[:, BOX]) / len(path) / (times.var() + 0.005)


class AppearanceScale:
    """Judges a distance between vectors against how far one person's vectors usually lie apart.

    That yardstick comes from the tracklets themselves, so any matcher works without tuning.
    """

    def __init__(self) -> None:
        self._usual = 0.0
        self._count = 0

    def observe(self, earlier: list[np.ndarray], later: list[np.ndarray]) -> None:
        """Learn from vectors of one tracklet."""
        if earlier and later:
            self._count += 1
            self._usual += (_distance(earlier, later) - self._usual) / min(self._count, 200)

    def evidence(self, first: list[np.ndarray], second: list[np.ndarray]) -> float:
        if not (first and second and self._usual):
            return 0
        ratio = _distance(first, second) / self._usual
        return min(RATIO_WEIGHT * (EVEN_RATIO - ratio), MAX_APPEARANCE_EVIDENCE)


def _distance(first: list[np.ndarray], second: list[np.ndarray]) -> float:
    """The mean Euclidean distance over all pairs."""
    return float(np.linalg.norm(np.array(first)[:, None] - np.array(second), axis=2).mean())
