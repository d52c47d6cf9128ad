"""How rarely a stranger comes as near as a given distance, and so how far to trust a match."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.15
CAUTIOUS_EXPONENT = 5.0
BORROWED_PAIRS = 20


@dataclass(frozen=True)
class Calibration:
    typical: float = 0.0
    exponent: float = CAUTIOUS_EXPONENT

    @classmethod
    def fit(cls, strangers: ArrayLike, unknown: ArrayLike = ()) -> Self:
        every = np.concatenate([strangers, unknown])
        return cls(float(np.median(every))) if len(every) else cls()

    def chance(self, distances: ArrayLike) -> np.ndarray:
        """The probability that one stranger is at least this near."""
        distances = np.asarray(distances, np.float64)
        if self.typical <= 0:
            return np.ones_like(distances)
        return np.minimum(0.5 * (distances.clip(0) / self.typical) ** self.exponent, 1)

    def confidence(self, distances: ArrayLike, gallery_size: int) -> np.ndarray:
        """From 0 to 1: the probability that none of `gallery_size` strangers is this near."""
        return (1 - self.chance(distances)) ** max(gallery_size, 1)

    def threshold(self, false_alarm_rate: float, gallery_size: int) -> float:
        """The distance that a stranger comes within in that share of searches."""
        if self.typical <= 0:
            return -np.inf
        chance = -np.expm1(np.log1p(-false_alarm_rate) / max(gallery_size, 1))
        return float(self.typical * (2 * chance) ** (1 / self.exponent))
