"""Evidence, as log odds, that one tracklet continues another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detection.boxes import centres
from tracking.tracklets import BOX, TIME

PRIOR = 4.5  # for a tracklet that starts at once, just where another ended
# How far people stray from a straight line, in heights (x, y), at once and after a second.
STRAY, STRAY_PER_SECOND = np.array([0.15, 0.1]), np.array([0.2, 0.08])
TURN, TURN_PER_SECOND = 0.35, 0.05  # the same for velocity, in heights a second
RESIZE, RESIZE_PER_SECOND = 0.12, 0.04
EVEN_COSINE, APPEARANCE_WEIGHT = 0.28, 12.0
APPEARANCE_RANGE = (-9.0, 3.0)  # looking unalike proves more than looking alike


@dataclass(frozen=True)
class Terminus:
    """The first or the last moments of a tracklet."""

    path: np.ndarray
    vectors: list[np.ndarray]

    @cached_property
    def look(self) -> np.ndarray | float:
        return np.mean(self.vectors, axis=0, dtype=np.float64) if self.vectors else 0.0

    @cached_property
    def velocity(self) -> np.ndarray:
        """By least squares, and shrunk towards rest where the path is too short to tell."""
        times = self.path[:, TIME] - self.path[:, TIME].mean()
        return times @ centres(self.path[:, BOX]) / len(times) / (times.var() + 0.005)


def motion_evidence(before: Sequence[Terminus], after: Sequence[Terminus]) -> np.ndarray:
    """For each pair, whether the path before, continued in a straight line, meets the one after."""
    last, first = (
        np.array([one.path[-1] for one in before]),
        np.array([one.path[0] for one in after]),
    )
    going, coming = (np.array([one.velocity for one in side]) for side in (before, after))
    gap = (first[:, TIME] - last[:, TIME])[:, None]
    last, first = last[:, BOX], first[:, BOX]
    height = (last[:, 3:] + first[:, 3:]) / 2
    turn = (going - coming) / height / (TURN + TURN_PER_SECOND * gap)
    miss = (centres(first) - centres(last) - (going + coming) / 2 * gap) / height
    spread, resize = STRAY + STRAY_PER_SECOND * gap, RESIZE + RESIZE_PER_SECOND * gap
    errors = np.hstack([miss / spread, turn, np.log(first[:, 3:] / last[:, 3:]) / resize])
    # Student's t, not a Gaussian: people do stop and turn while hidden.
    misfit = 4 * np.log1p(np.square(errors).sum(1) / 5)
    return PRIOR - misfit - np.log(spread / STRAY).sum(1)


class Crowd:
    """What the people at one camera look like on average.

    Two tracklets are alike if they differ from everyone else in the same direction. That cancels
    the background and the light, and has no units, so any matcher works without tuning.
    """

    def __init__(self) -> None:
        self._total: np.ndarray | float = 0.0
        self._count = 0

    def replace(self, old: Terminus, new: Terminus) -> None:
        """Count a tracklet by its start, as that grows."""
        self._total = self._total + new.look - old.look
        self._count += bool(new.vectors) - bool(old.vectors)

    def evidence(self, before: Terminus, after: Terminus, counted: Terminus) -> float:
        """`counted` is the start of the tracklet that ends with `before`."""
        others = self._count - 2
        if others < 1 or not (before.vectors and after.vectors):
            return 0
        crowd = (self._total - counted.look - after.look) / others
        first, second = before.look - crowd, after.look - crowd
        cosine = np.dot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) or np.inf)
        # The error of a mean of few is common to both, and makes strangers look this alike.
        chance = 1 / (others + 1)
        evidence = APPEARANCE_WEIGHT * (cosine - chance - (1 - chance) * EVEN_COSINE)
        return float(np.clip(evidence, *APPEARANCE_RANGE) * others / (others + 2))
