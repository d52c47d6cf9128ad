"""Smooth random variation, from which cloth, stone and leaves are made."""

import cv2
import numpy as np
from numpy.typing import NDArray

type Field = NDArray[np.float32]


def grain(random: np.random.Generator, shape: tuple[int, ...], *cells: float) -> Field:
    """A (height, width) field of about unit spread, with blobs of each size in `cells`."""
    height, width = shape[:2]
    total = np.zeros((height, width), np.float32)
    for cell in cells:
        coarse = random.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return total / np.float32(len(cells) ** 0.5)
