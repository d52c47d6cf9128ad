"""Dense colour SIFT (Zhao, Ouyang and Wang, CVPR 2013), with one patch for each strip.

Opponent-colour histograms at three scales, then a SIFT descriptor of each Lab channel.
"""

import math
from functools import cache

import cv2
import numpy as np

from reid.features import colour
from reid.features.base import HEIGHT, Feature
from reid.features.compiled import fast_kernel
from reid.features.histograms import (
    clipped_unit_length,
    nearest_bins,
    strip_histograms,
    unit_length,
)

SCALES = (0.5, 0.75, 1.0)
COLOUR_BINS, COLOUR_CEILING = 32, 0.2
OPPONENT_RANGES = ((-255, 255), (-510, 510), (0, 765 * math.sqrt(3)))  # R−G, R+G−2B, R+G+B
CELLS, ORIENTATIONS = 4, 8
_LAB_GAIN = np.array([2.55, 1, 1])[:, None, None]
_LAB_LOW = np.array([0, 108 - 128, 81 - 128])[:, None, None]
_LAB_SPAN = np.array([255, 79, 80])[:, None, None]

_SMOOTH = cv2.getGaussianKernel(5, 1).ravel()
_SLOPE = 2 * np.gradient(_SMOOTH) / np.abs(np.gradient(_SMOOTH)).sum()


class DenseColorSIFT(Feature):
    """Colour histograms and SIFT: 672 values a strip, 4,032 at the default settings.

    >>> DenseColorSIFT().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 4032)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows = self._strip_rows(spread=True)
        return np.concatenate([_colours(image, rows), _sift(image, rows)], axis=None)


def _colours(image: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Shape (scales, strips, channels, bins)."""
    red, green, blue = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    opponents = (red - green, red + green - 2 * blue, red + green + blue)
    counts = []
    for scale in SCALES:
        codes = []
        for plane, (low, high) in zip(opponents, OPPONENT_RANGES, strict=True):
            step = (high - low) / COLOUR_BINS
            codes.append(nearest_bins(_shrunk(plane, scale), low + step / 2, step, COLOUR_BINS))
        scaled_rows = (rows * scale + 0.5).astype(int)
        counts.append(strip_histograms(np.stack(codes), scaled_rows, COLOUR_BINS))
    return clipped_unit_length(np.stack(counts), COLOUR_CEILING)


def _shrunk(plane: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1:
        return plane
    sigma = 0.6 / scale
    side = 4 * math.ceil(sigma) + 1
    blurred = cv2.GaussianBlur(plane, (side, side), sigma, borderType=cv2.BORDER_CONSTANT)
    rows, columns = (_kept_pixels(size, scale) for size in plane.shape)
    return blurred.take(rows, axis=0).take(columns, axis=1)


@cache
def _kept_pixels(size: int, scale: float) -> np.ndarray:
    count = int(size * scale + 0.5)
    return (2 * np.arange(count) + 1) * size // (2 * count)


def _sift(image: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Shape (strips, channels, orientations × cells × cells)."""
    channels = ((np.rint(colour.lab(image) * _LAB_GAIN) - _LAB_LOW) / _LAB_SPAN).astype(np.float32)
    width = image.shape[1]
    across = _cell_weights((0,), width, width)
    down = _cell_weights(tuple(rows[:, 0]), rows[0, 1], HEIGHT)
    cells = []
    for plane in channels:
        gradients = (
            cv2.sepFilter2D(plane, -1, x_taps, y_taps, borderType=cv2.BORDER_CONSTANT)
            for x_taps, y_taps in ((_SLOPE, _SMOOTH), (_SMOOTH, _SLOPE))
        )
        cells.append(down @ (_orientation_maps(*gradients) @ across.T))
    by_strip = np.stack(cells).reshape(3, ORIENTATIONS, len(rows), -1).transpose(2, 0, 1, 3)
    return unit_length(by_strip.reshape(len(rows), 3, -1) + 1e-6)


@cache
def _cell_weights(starts: tuple[int, ...], patch: int, size: int) -> np.ndarray:
    """A triangle of weights along one axis for each cell of each patch: (cells, size)."""
    offsets = np.ceil(1 + np.arange(CELLS) * (patch - 1) / CELLS - patch / 2)
    peaks = np.add.outer(starts, (patch - 1) // 2 + offsets).reshape(-1, 1)
    return np.maximum(0, 1 - np.abs(np.arange(size) - peaks) * CELLS / patch).astype(np.float32)


@fast_kernel
def _orientation_maps(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Each gradient's magnitude times the ninth power of its cosine with each orientation."""
    height, width = across.shape
    maps = np.empty((ORIENTATIONS, height * width), np.float32)
    xs, ys = across.ravel(), down.ravel()
    for orientation in range(ORIENTATIONS):
        angle = 2 * math.pi * orientation / ORIENTATIONS
        cosine, sine = np.float32(math.cos(angle)), np.float32(math.sin(angle))
        for index in range(height * width):
            x, y = xs[index], ys[index]
            along = max(x * cosine + y * sine, np.float32(0))
            share = along * along / (x * x + y * y + np.float32(1e-20))
            maps[orientation, index] = along * share**4
    return maps.reshape(ORIENTATIONS, height, width)
