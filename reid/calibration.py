"""How rarely a stranger comes as near as a given distance, and so how far to trust a match.

The share of strangers within a distance d grows as a power of d, as the volume of a ball does. The
exponent is the number of independent ways in which people differ for the matcher. It is read off
the common distances, of which any site has plenty, and holds for the rare ones that matter when a
search passes over thousands of tracks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

NEAREST_PAIRS = 30  # the exponent is measured between the last of these and the median,
NEAR = (0.01, 0.1)  # but within these quantiles
FAR = 0.9
CAUTIOUS_EXPONENT = 4.0  # about that of a weak matcher on people who dress alike
BORROWED_PEOPLE = 5  # the measured exponent leans on the cautious one as if on this many


@dataclass(frozen=True)
class Calibration:
    """The distances of strangers. Without evidence, as made by `Calibration()`, it trusts nothing.

    Attributes:
        floor: The distance that no stranger comes within; 0 unless the metric has negative ones.
        typical: Their median, counted from `floor`.

    >>> strangers = np.random.default_rng(0).power(8, 50_000)
    >>> calibration = Calibration.fit(strangers, people=5000)
    >>> calibration.confidence([0.3, 0.6], gallery_size=100).round(1).tolist()
    [1.0, 0.2]
    """

    typical: float = 0.0
    exponent: float = CAUTIOUS_EXPONENT
    floor: float = 0.0

    @classmethod
    def fit(cls, strangers: ArrayLike, people: int, nearest: float = NEAR[0]) -> Self:
        """From distances between that many people. Any pairs of one person only add caution.

        Args:
            nearest: The lowest quantile to go by, given pairs enough.
        """
        distances = np.asarray(strangers, np.float64)
        if not distances.size:
            return cls()
        share = np.clip(NEAREST_PAIRS / distances.size, nearest, NEAR[1])
        near, median, far = np.quantile(distances, [share, 0.5, FAR]).tolist()
        floor = 0.0 if near > 0 else near - 2 * (median - near)
        if median <= floor:
            return cls()
        spread = np.log((median - floor) / (near - floor)) / np.log(0.5 / share)
        if share > NEAR[0]:  # a few pairs may hold no look-alikes, so the far ones have a say
            spread = max(spread, 0.9 * np.log((far - floor) / (median - floor)))
        trust = people / (people + BORROWED_PEOPLE)
        exponent = 1 / (trust * spread + (1 - trust) / CAUTIOUS_EXPONENT)
        return cls(median - floor, float(exponent), floor)

    def chance(self, distances: ArrayLike) -> np.ndarray:
        """The probability that one stranger is at least this near."""
        above = np.maximum(np.asarray(distances, np.float64) - self.floor, 0)
        if not self.typical:
            return np.ones_like(above)
        return np.minimum(0.5 * (above / self.typical) ** self.exponent, 1)

    def confidence(self, distances: ArrayLike, gallery_size: int) -> np.ndarray:
        """From 0 to 1: the probability that none of `gallery_size` strangers is this near."""
        return (1 - self.chance(distances)) ** max(gallery_size, 1)

    def threshold(self, false_alarm_rate: float, gallery_size: int) -> float:
        """The distance that any of `gallery_size` strangers reaches, in that share of searches."""
        if not 0 < false_alarm_rate < 1:
            raise ValueError(f"A false-alarm rate is between 0 and 1, not {false_alarm_rate}.")
        if not self.typical:
            return -np.inf
        chance = -np.expm1(np.log1p(-false_alarm_rate) / max(gallery_size, 1))
        return float(self.floor + self.typical * (2 * chance) ** (1 / self.exponent))
