"""Deciding which tracks are one person, from their looks, times and places."""

from dataclasses import replace

import numpy as np

from reid.agglomeration import agglomerate
from reid.calibration import FAR, NEAR, Calibration
from reid.transits import Sightings, Transits

# Before any link is made, most pairs may be one person, who would pass for a crowd of look-alikes.
# So the first calibration goes by the far pairs alone.
FIRST_EXPONENT = 6.5
# A crowd's look-alikes show only this far down. Linking stops short of it, since the links that it
# has yet to make lie there too.
SEARCH_QUANTILE = 0.001


def calibrate(
    distances: np.ndarray, people: np.ndarray, nearest: float = SEARCH_QUANTILE
) -> Calibration:
    """From (n, n + m) distances among tracks, using the pairs of different `people` (n + m,)."""
    return Calibration.fit(_strangers(distances, people), len(np.unique(people)), nearest)


class Grouper:
    """Links n new tracks with each other, and with the people that m older tracks belong to.

    Its methods take (n, n + m) `distances` from the new tracks to all, the sightings and `weights`
    of all, and the `known` person of each older track. They return a group for each track.

    >>> looks = np.array([0.0, 5.0, 0.2, 9.0, 5.1])
    >>> seen = Sightings(*np.array([[0] * 5, [0] * 5, range(0, 50, 10), range(5, 55, 10)]))
    >>> grouper = Grouper(Transits(cameras=1))
    >>> grouper.learn_and_link(abs(looks[:, None] - looks), seen, np.ones(5), np.array([]))
    array([2, 4, 2, 3, 4])
    """

    def __init__(self, transits: Transits, wrong_link_rate: float = 0.05) -> None:
        self.transits = transits
        self.wrong_link_rate = wrong_link_rate
        self.calibration = Calibration()

    def link(
        self, distances: np.ndarray, seen: Sightings, weights: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """With what was learned before, which suits a few tracks at a time."""
        new = seen[: len(distances)]
        return agglomerate(
            distances,
            known,
            self.calibration,
            weights=weights,
            impossible=self.transits.impossible(new, seen),
            favour=self.transits.favour(new, seen),
            wrong_link_rate=self.wrong_link_rate,
        )

    def learn_and_link(
        self, distances: np.ndarray, seen: Sightings, weights: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Link once to learn how near strangers come and which routes people take, then again."""
        new = len(distances)
        pairs = _strangers(distances, np.concatenate([-1 - np.arange(new), known]))
        self.calibration = Calibration.fit(pairs, len(weights))
        if self.calibration.typical:
            far = float(np.quantile(pairs, FAR)) - self.calibration.floor
            self.calibration = replace(self.calibration, typical=far, exponent=FIRST_EXPONENT)
        groups = self.link(distances, seen, weights, known)
        self.calibration = calibrate(distances, groups, nearest=NEAR[0])
        self.transits = self.transits.learn(seen[:new], seen, groups[:new, None] == groups)
        return self.link(distances, seen, weights, known)


def _strangers(distances: np.ndarray, people: np.ndarray) -> np.ndarray:
    different = people[: len(distances), None] != people
    return distances[np.triu(different, 1)]
