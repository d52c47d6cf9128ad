"""Arrays of pixels: their types, their size limit and their resizing."""

import cv2
import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Size = tuple[int, int]  # width, height

MAX_SIDE = 8192
MAX_PIXELS = MAX_SIDE * MAX_SIDE


def check_size(size: Size, name: object) -> None:
    """Refuse a picture above the pixel limit, before memory is spent on it."""
    if size[0] * size[1] > MAX_PIXELS:
        raise ValueError(
            f"{name} is {size[0]}×{size[1]} pixels, above the limit of {MAX_SIDE}×{MAX_SIDE}. "
            "Scale it down first."
        )


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Pixels, size: Size) -> Pixels:
    """Scale (height, width[, 3]) pixels to `size`; they are returned as they are if they fit.

    Bilinear steps of at most a half see every source pixel, as area averaging does, at a fifth
    of its cost for uneven ratios.
    """
    if min(size) < 1:
        raise ValueError(f"Cannot scale a frame to {size}: width and height must be at least 1.")
    while size_of(pixels) != size:
        width, height = size_of(pixels)
        step = max(size[0], (width + 1) // 2), max(size[1], (height + 1) // 2)
        pixels = np.asarray(cv2.resize(pixels, step, interpolation=cv2.INTER_LINEAR))
    return pixels
