"""Where in an image to look for people of each height, so that the rest can be skipped."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Search:
    """`middles(height)` is a grid over the image: the squares where such a person's middle may be.

    Each square has sides of `square` pixels.
    """

    square: float
    middles: Callable[[float], np.ndarray]

    def parts(self, heights: list[float], reach: np.ndarray) -> list[np.ndarray]:
        """Rectangles (2 corners, xy) that hold all within `reach` (x, y) heights of the middles."""
        needed = np.any([grow(self.middles(h), reach * h / self.square) for h in heights], axis=0)
        _, _, blobs, _ = cv2.connectedComponentsWithStats(needed.view(np.uint8))
        corners, sizes = blobs[1:, :2], blobs[1:, 2:4]
        parts = np.stack([corners, corners + sizes], 1)
        if len(parts) > 1:
            around_all = np.array([parts[:, 0].min(0), parts[:, 1].max(0)])
            if sizes.prod(1).sum() > 0.8 * np.diff(around_all, axis=0).prod():
                parts = around_all[None]
        return list(np.round(parts * self.square).astype(int))

    def wants(self, height: float, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        """Which of the points (len(down), len(across)) may be the middle of such a person."""
        grid = self.middles(height)
        rows = grid.take((down / self.square).astype(int), 0, mode="clip")
        return rows.take((across / self.square).astype(int), 1, mode="clip")


def grow(grid: np.ndarray, reach: np.ndarray | tuple[float, float]) -> np.ndarray:
    """Spread the true squares of a grid by about (across, down) squares each way."""
    kernel = np.ones((2 * round(reach[1]) + 1, 2 * round(reach[0]) + 1), np.uint8)
    return np.asarray(cv2.dilate(grid.view(np.uint8), kernel)).view(bool)
