"""Where in a camera's picture people count, and how tall they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from detection.boxes import centres

type Polygon = Sequence[Sequence[float]]  # (x, y) corners, in the frame's pixels


@dataclass(frozen=True)
class View:
    """People count if their feet are in the `region`, and their middle is in none of the `masks`.

    The heights, in pixels, replace those of our own detector, and narrow those of any other.

    >>> view = View(region=[(0, 0), (300, 0), (300, 200), (0, 200)])
    >>> view.admits(np.array([[50.0, 50, 40, 100], [400, 50, 40, 100]]), (640, 360)).tolist()
    [True, False]
    """

    region: Polygon | None = None
    masks: Sequence[Polygon] = ()
    min_height: float | None = None
    max_height: float | None = None

    def admits(self, boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
        """Which of the boxes (n, 4) count."""
        middles = centres(boxes)
        feet = (middles + boxes[:, 2:] * [0, 0.5]).clip(1, np.subtract(frame_size, 2))
        admitted = _inside(feet, self.region) if self.region else np.ones(len(boxes), bool)
        for mask in self.masks:
            admitted &= ~_inside(middles, mask)
        return admitted


def _inside(points: np.ndarray, polygon: Polygon) -> np.ndarray:
    """A point is inside if an odd number of edges lie to its right."""
    x, y = points.T
    inside = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in pairwise([*polygon, polygon[0]]):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
