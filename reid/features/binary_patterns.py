"""Uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, TPAMI 2002)."""

from functools import cache

import numpy as np


@cache
def uniform_bins(points: int) -> np.ndarray:
    """The uint8 bin of each of the 2**points circular bit patterns.

    The points·(points − 1) patterns with a single arc of ones come first. The last three bins
    are for every other mixed pattern, for all zeros and for all ones.
    """
    arcs, full = points * (points - 1), 2**points - 1
    ones = (2 ** np.arange(1, points) - 1)[:, None] << np.arange(points)
    bins = np.full(full + 1, arcs, np.uint8)
    bins[((ones | ones >> points) & full).ravel()] = np.arange(arcs)
    bins[0], bins[full] = arcs + 1, arcs + 2
    return bins
