"""Each camera's light and colour shift all its descriptors alike. Its mean estimates that shift."""

from collections.abc import Hashable

import numpy as np

BORROWED = 24
"""A camera's mean leans on the site's as if on this many vectors: about three people's crops."""


class CameraMeans:
    """Running means of each camera's vectors, to subtract before comparing. Needs no labels.

    The mean of a camera that has seen two people is mostly those people, and subtracting it would
    erase them. So each camera's mean is drawn towards the whole site's.

    >>> means = CameraMeans().add("gate", total=np.array([3e6, 1e6]), count=10**6)
    >>> means.subtract(np.array([[4.0, 1.0]]), "gate").round(3)
    array([[1., 0.]])
    """

    def __init__(self) -> None:
        self._totals: dict[Hashable, np.ndarray] = {}
        self._counts: dict[Hashable, int] = {}

    def add(self, camera: Hashable, total: np.ndarray, count: int) -> "CameraMeans":
        """Take in `count` vectors of one camera, given as their sum."""
        self._totals[camera] = self._totals.get(camera, 0) + total.astype(np.float64)
        self._counts[camera] = self._counts.get(camera, 0) + count
        return self

    def subtract(self, vectors: np.ndarray, camera: Hashable = None) -> np.ndarray:
        """Centre (n, d) vectors of one camera. Those of an unknown camera get the site's mean."""
        site = sum(self._totals.values()) / max(sum(self._counts.values()), 1)
        total, count = self._totals.get(camera, 0), self._counts.get(camera, 0)
        return vectors - np.asarray((total + BORROWED * site) / (count + BORROWED), vectors.dtype)
