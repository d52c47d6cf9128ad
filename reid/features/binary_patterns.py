"""Uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, TPAMI 2002)."""

import math
from functools import cache

import numpy as np

from reid.features.compiled import exact_kernel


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


@exact_kernel
def circular_patterns(grey: np.ndarray, points: int, radius: int) -> np.ndarray:
    """One bit for each point on a circle that is at least as bright as the centre.

    Points are interpolated bilinearly, and both sides are rounded to whole numbers before they
    are compared. The result lacks the `radius` outermost rows and columns.
    """
    height, width = grey.shape[0] - 2 * radius, grey.shape[1] - 2 * radius
    patterns = np.zeros((height, width), np.uint16)
    for point in range(points):
        angle = 2 * math.pi * point / points
        row, column = radius * (1 - math.sin(angle)), radius * (1 + math.cos(angle))
        top, left = min(int(row), 2 * radius - 1), min(int(column), 2 * radius - 1)
        down, across = row - top, column - left
        for y in range(height):
            centres = grey[y + radius, radius:]
            upper, lower = grey[y + top, left:], grey[y + top + 1, left:]
            for x in range(width):
                above = upper[x] + across * (upper[x + 1] - upper[x])
                below = lower[x] + across * (lower[x + 1] - lower[x])
                brighter = np.rint(above + down * (below - above)) >= np.rint(centres[x])
                patterns[y, x] = 2 * patterns[y, x] + brighter
    return patterns
