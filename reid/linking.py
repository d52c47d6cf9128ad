"""Deciding which tracks are one person, from their looks, times and places."""

from dataclasses import replace

import numpy as np

from reid.agglomeration import agglomerate
from reid.calibration import Calibration
from reid.transits import Sightings, Transits

HOPEFUL_EXPONENT = 10.0
ROUNDS = 3


def strangers(distances: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Of (n, n + m) distances, those between different `people` (n + m,), each pair once."""
    different = people[: len(distances), None] != people
    return distances[different & ~np.tri(*distances.shape, dtype=bool)]


class Grouper:
    """Links n new tracks with each other, and with the people that m older tracks belong to."""

    def __init__(self, transits: Transits, caution: float = 4) -> None:
        self.transits = transits
        self.caution = caution
        self.calibration = Calibration()

    def link(
        self, distances: np.ndarray, seen: Sightings, weights: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        new = seen[: len(distances)]
        return agglomerate(
            distances,
            known,
            self.calibration,
            weights=weights,
            impossible=self.transits.impossible(new, seen),
            favour=self.transits.favour(new, seen),
            caution=self.caution,
        )

    def learn_and_link(
        self, distances: np.ndarray, seen: Sightings, weights: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        new, earlier = len(distances), self.transits
        groups = np.concatenate([-1 - np.arange(new), known])
        self.calibration = replace(
            Calibration.fit(strangers(distances, groups)), exponent=HOPEFUL_EXPONENT
        )
        for _ in range(ROUNDS - 1):
            groups = self.link(distances, seen, weights, known)
            self.calibration = Calibration.fit(strangers(distances, groups))
        self.transits = earlier.learn(seen[:new], seen, groups[:new, None] == groups)
        return self.link(distances, seen, weights, known)
