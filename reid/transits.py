"""What time and place say about whether two sightings are of one person.

Nobody is in two places at once. And people who leave one camera tend to reach certain others after
certain times: that is learned by counting, for each route and length of absence, how many pairs of
sightings were linked beside how many there were.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

SLACK = 1.0  # seconds that clocks, and the ends of tracks, may be out by
STEPS_PER_DOUBLING = 2
STEPS = 32  # the last holds every absence of over 13 hours
BORROWED_LINKS = 2.0  # a route must show more links than this before it sways much
FADING = 0.9  # what is left of earlier counts at each `learn`
EXPECTED_FAVOUR = 5.0  # for an absence within the times that were set for its route


@dataclass(frozen=True)
class Sightings:
    """Where and when n tracks were in view. Times compare only within one timeline."""

    cameras: np.ndarray
    timelines: np.ndarray
    arrivals: np.ndarray
    departures: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> Sightings:
        return Sightings(*(column[rows] for column in vars(self).values()))

    def absences(self, others: Sightings) -> np.ndarray:
        """(n, m) seconds between sightings: negative where they overlap, infinite where unknown."""
        seconds = np.maximum.outer(self.arrivals, others.arrivals, dtype=np.float64)
        seconds -= np.minimum.outer(self.departures, others.departures)
        seconds[self.timelines[:, None] != others.timelines] = np.inf
        return seconds


class Transits:
    """The ways between cameras, which are numbered from 0.

    Args:
        cameras: How many there are.
        overlapping: Pairs of cameras that can see one person at once.
        times: For pairs of cameras, the least and the most seconds that the way takes.

    >>> seen = Sightings(*np.array([[0, 1, 1], [0, 0, 0], [0, 2, 30], [9, 8, 35]]))
    >>> Transits(2).impossible(seen[:1], seen[1:]).tolist()
    [[True, False]]
    """

    def __init__(
        self,
        cameras: int,
        overlapping: Iterable[tuple[int, int]] = (),
        times: Mapping[tuple[int, int], tuple[float, float]] | None = None,
    ) -> None:
        self._least = np.zeros((cameras, cameras))
        self._most = np.full((cameras, cameras), -np.inf)
        for (a, b), (least, most) in (times or {}).items():
            self._least[[a, b], [b, a]], self._most[[a, b], [b, a]] = least, most
        for a, b in overlapping:
            self._least[[a, b], [b, a]] = -np.inf
        self._pairs = self._links = np.zeros((cameras, cameras, STEPS), np.float32)
        self._favour: np.ndarray | None = None

    def impossible(self, a: Sightings, b: Sightings) -> np.ndarray:
        """(n, m): whether one person would have to be in two places, or travel too fast."""
        return a.absences(b) < self._least[a.cameras][:, b.cameras] - SLACK

    def favour(self, a: Sightings, b: Sightings) -> np.ndarray:
        """(n, m): how many times likelier than the average pair each is to be one person."""
        absences = a.absences(b)
        favour = np.ones(absences.shape, np.float32)
        if self._favour is not None:
            np.copyto(
                favour, self._favour.take(self._cells(a, b, absences)), where=absences < np.inf
            )
        expected = absences <= self._most[a.cameras][:, b.cameras] + SLACK
        return np.maximum(favour, EXPECTED_FAVOUR, out=favour, where=expected)

    def learn(self, a: Sightings, b: Sightings, linked: np.ndarray) -> Self:
        """A copy that has also counted these (n, m) pairs, of which `linked` are one person."""
        from scipy.ndimage import convolve1d  # slow to import

        absences = a.absences(b)
        counted = (absences < np.inf) & ~self.impossible(a, b)
        cells, shape = self._cells(a, b, absences), self._pairs.shape

        def count(pairs: np.ndarray) -> np.ndarray:
            found = np.bincount(cells[pairs], minlength=self._pairs.size).astype(np.float32)
            return convolve1d(found.reshape(shape), [0.25, 0.5, 0.25])

        learned = copy(self)
        learned._pairs = FADING * self._pairs + count(counted)
        learned._links = FADING * self._links + count(counted & linked)
        by_chance = learned._pairs * (learned._links.sum() / max(learned._pairs.sum(), 1))
        learned._favour = (learned._links + BORROWED_LINKS) / (by_chance + BORROWED_LINKS)
        return learned

    def _cells(self, a: Sightings, b: Sightings, absences: np.ndarray) -> np.ndarray:
        count = len(self._least)
        routes = np.where(
            a.arrivals[:, None] <= b.arrivals,
            count * a.cameras[:, None] + b.cameras,
            a.cameras[:, None] + count * b.cameras,
        )
        steps = STEPS_PER_DOUBLING * np.log2(1 + absences.clip(0).astype(np.float32))
        return STEPS * routes + np.minimum(steps, STEPS - 1).astype(np.int64)
