"""WHOS: weighted histograms of overlapping stripes (Lisanti et al., TPAMI 2015 and ICDSC 2014).

Colour histograms of each strip, weighted towards the image's centre where the person is,
followed by HOG and LBP of the image without its margin.
"""

import math
from functools import cache

import numpy as np

from reid.features import colour
from reid.features.base import HEIGHT, Feature
from reid.features.binary_patterns import uniform_bins
from reid.features.compiled import exact_kernel
from reid.features.histograms import clipped_unit_length, strip_histograms, unit_length, unit_sum

COLOUR_BINS = 64
MARGIN_ROWS = 8
HOG_CELL, HOG_BINS, HOG_CEILING = 8, 4, 0.25
LBP_CELL, LBP_BINS = 16, 58
_RING = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


class WHOS(Feature):
    """Colour, HOG and LBP histograms: 2,796 values at the default settings.

    The settings are those of `Feature`; its authors use `strips=15, overlap=True, width=64`.

    >>> WHOS().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 2796)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        codes = _colour_codes(image, colour.hsv(image), colour.linear_lab(image))
        rows = self._strip_rows(spread=True)
        colours = strip_histograms(codes, rows, COLOUR_BINS, _centre_weights(self.width))
        margin = self.width // 8
        inner = image[MARGIN_ROWS:-MARGIN_ROWS, margin - 1 : -margin].copy()
        parts = (unit_length(colours), _hog(inner), _lbp(inner))
        return np.sqrt(np.concatenate([part.ravel() for part in parts]))


@cache
def _centre_weights(width: int) -> np.ndarray:
    down, across = ((4 * np.arange(1, size + 1) / size - 2) ** 2 for size in (HEIGHT, width))
    return np.exp(-down[:, None] - across)


def _hog(image: np.ndarray) -> np.ndarray:
    rows, columns = (math.ceil(size / HOG_CELL - 0.5) for size in image.shape[:2])
    bordered = np.zeros((image.shape[0] + 2, image.shape[1] + 2, 3), np.int32)
    bordered[1:-1, 1:-1] = image
    across, down = _strongest_gradient(bordered)
    bins, weights = _orientation_votes(across, down, np.arctan2(down, across))
    cells = _vote_in_cells(bins, weights, HOG_CELL, HOG_BINS)[1 : rows + 1, 1 : columns + 1]
    corners = (cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:])
    return clipped_unit_length(np.concatenate(corners, axis=-1), HOG_CEILING)


def _lbp(image: np.ndarray) -> np.ndarray:
    rows, columns = (size // LBP_CELL for size in image.shape[:2])
    patterns, weights = _ring_patterns(np.rint(colour.grey(image)))
    bins = np.minimum(uniform_bins(8), LBP_BINS - 1).take(patterns)  # the flat ones share a bin
    cells = _vote_in_cells(bins, weights, LBP_CELL, LBP_BINS)[1 : rows + 1, 1 : columns + 1]
    return np.sqrt(unit_sum(cells))


@exact_kernel
def _colour_codes(image: np.ndarray, hsv: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Each pixel's bin in the joint RGB, HS and Lab histograms."""
    height, width, _ = image.shape
    codes = np.empty((3, height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            pixel, a, b = image[y, x], lab[1, y, x], lab[2, y, x]
            codes[0, y, x] = 16 * (pixel[0] >> 6) + 4 * (pixel[1] >> 6) + (pixel[2] >> 6)
            codes[1, y, x] = 8 * int(hsv[0, y, x] * (8 / 1.01)) + int(hsv[1, y, x] * (8 / 1.01))
            a_bin, b_bin = (a > -55) + (a > 0) + (a > 55), (b > -55) + (b > 0) + (b > 55)
            codes[2, y, x] = 16 * int(lab[0, y, x] * (4 / 101)) + 4 * a_bin + b_bin
    return codes


@exact_kernel
def _strongest_gradient(bordered: np.ndarray) -> np.ndarray:
    """Horizontal and vertical differences of whichever channel changes most at each pixel."""
    height, width = bordered.shape[0] - 2, bordered.shape[1] - 2
    gradient = np.empty((2, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            strongest, best_across, best_down = 0, 0, 0
            for channel in range(3):
                across = bordered[y + 1, x + 2, channel] - bordered[y + 1, x, channel]
                down = bordered[y + 2, x + 1, channel] - bordered[y, x + 1, channel]
                strength = across * across + down * down
                if strength > strongest:
                    strongest, best_across, best_down = strength, across, down
            gradient[0, y, x], gradient[1, y, x] = best_across, best_down
    return gradient


@exact_kernel
def _orientation_votes(
    across: np.ndarray, down: np.ndarray, angle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Share each gradient's magnitude between the two nearest unsigned orientations."""
    height, width = angle.shape
    bins, weights = np.empty((2, height, width), np.uint8), np.empty((2, height, width))
    for y in range(height):
        for x in range(width):
            magnitude = math.sqrt(across[y, x] ** 2 + down[y, x] ** 2)
            place = (angle[y, x] / math.pi + 2) * HOG_BINS - 0.5
            lower = int(place)
            bins[0, y, x], bins[1, y, x] = lower % HOG_BINS, (lower + 1) % HOG_BINS
            weights[0, y, x] = magnitude * (lower + 1 - place)
            weights[1, y, x] = magnitude * (place - lower)
    return bins, weights


@exact_kernel
def _ring_patterns(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of its eight neighbours outshine each pixel; border pixels get no weight."""
    height, width = grey.shape
    patterns, weights = np.zeros((1, height, width), np.uint8), np.zeros((1, height, width))
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            pattern = 0
            for down, across in _RING:
                pattern = 2 * pattern + (grey[y + down, x + across] > grey[y, x])
            patterns[0, y, x], weights[0, y, x] = pattern, 1.0
    return patterns, weights


@exact_kernel
def _vote_in_cells(bins: np.ndarray, weights: np.ndarray, cell: int, length: int) -> np.ndarray:
    """Share (votes, height, width) votes bilinearly between the four nearest cell centres.

    The result has a margin of cells for what falls outside: the first real cell is [1, 1].
    """
    votes, height, width = bins.shape
    cells = np.zeros((height // cell + 3, width // cell + 3, length))
    for y in range(height):
        row = int((y + 0.5) / cell + 0.5)
        below = (y + 0.5) / cell + 0.5 - row
        for x in range(width):
            column = int((x + 0.5) / cell + 0.5)
            right = (x + 0.5) / cell + 0.5 - column
            for vote in range(votes):
                index, weight = bins[vote, y, x], weights[vote, y, x]
                cells[row, column, index] += weight * (1 - below) * (1 - right)
                cells[row, column + 1, index] += weight * (1 - below) * right
                cells[row + 1, column, index] += weight * below * (1 - right)
                cells[row + 1, column + 1, index] += weight * below * right
    return cells
