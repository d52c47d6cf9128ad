"""Evidence, as log odds, that one tracklet continues another."""

from dataclasses import dataclass

import numpy as np

from detection.boxes import centres
from tracking.tracklets import BOX, TIME

PRIOR = 4.5  # for a tracklet that starts at once, just where another ended
# How far people stray from a straight line, in heights (x, y), at once and after a second.
STRAY, STRAY_PER_SECOND = np.array([0.15, 0.1]), np.array([0.2, 0.08])
RESIZE, RESIZE_PER_SECOND = 0.12, 0.04
GUESSED_RATIO = 1.5
EVEN_PLACE, APPEARANCE_WEIGHT = 0.65, 6.0
APPEARANCE_RANGE = (-4.5, 3.0)  # a change of light or pose must not outweigh perfect motion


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
    """Places a distance between those usual for one person and for two, at this camera.

    Both come from the tracklets themselves, so any matcher works without tuning or labels.
    """

    def __init__(self) -> None:
        self._same = _RecentMean()
        self._different = _RecentMean()

    def observe(self, first: list[np.ndarray], second: list[np.ndarray], same: bool) -> None:
        if first and second:
            (self._same if same else self._different).add(_distance(first, second))

    def evidence(self, first: list[np.ndarray], second: list[np.ndarray]) -> float:
        same, seen = self._same.value, self._different.count
        if not (first and second and same):
            return 0
        # Until the camera has seen people side by side, a guess stands in for their distance.
        different = (seen * self._different.value + 3 * GUESSED_RATIO * same) / (seen + 3)
        place = (_distance(first, second) - same) / max(different - same, 0.1 * same)
        return float(np.clip(APPEARANCE_WEIGHT * (EVEN_PLACE - place), *APPEARANCE_RANGE))


class _RecentMean:
    value, count = 0.0, 0

    def add(self, value: float) -> None:
        self.count = min(self.count + 1, 200)
        self.value += (value - self.value) / self.count


def _distance(first: list[np.ndarray], second: list[np.ndarray]) -> float:
    """The mean Euclidean distance over all pairs."""
    return float(np.linalg.norm(np.array(first)[:, None] - np.array(second), axis=2).mean())
