"""The ten channels: L, U, V, gradient magnitude and six orientations, in cells of 2×2 pixels.

Channels are bytes, so that a pyramid level stays in the processor's cache and a tree's test is a
byte comparison. The kernels are branch-free loops over rows, which the compiler vectorises.
"""

import cv2
import numpy as np
from numba import float32, njit

CELL = 2
COLOURS = 3
ORIENTATIONS = 6
CHANNELS = COLOURS + 1 + ORIENTATIONS

# Each channel's value is multiplied by its gain to fill a byte.
LIGHTNESS_GAIN = 680.0
CHROMA_GAIN = 270.0
MAGNITUDE_GAIN = 64.0
ORIENTATION_GAIN = 96.0

_TRIANGLE = np.array([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1], np.float32) / 36
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def compute_channels(rgb: np.ndarray) -> np.ndarray:
    """Turn an RGB uint8 image (2h, 2w, 3) into unsmoothed uint8 channels (10, h, w)."""
    height, width = rgb.shape[:2]
    luv = np.empty((COLOURS, height, width), np.float32)
    _to_luv(rgb.reshape(-1), *luv.reshape(COLOURS, -1))
    magnitude, orientation = np.empty((2, height, width), np.float32)
    _gradients(luv, magnitude, orientation)
    contrast = cv2.sepFilter2D(magnitude, -1, _TRIANGLE, _TRIANGLE, borderType=cv2.BORDER_REFLECT)
    channels = np.empty((CHANNELS, height // CELL, width // CELL), np.uint8)
    _aggregate(luv, magnitude, contrast, orientation, channels)
    return channels


@_kernel
def _to_luv(rgb: np.ndarray, lightness: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    for pixel in range(len(lightness)):
        r = float32(rgb[3 * pixel]) * float32(1 / 255)
        g = float32(rgb[3 * pixel + 1]) * float32(1 / 255)
        b = float32(rgb[3 * pixel + 2]) * float32(1 / 255)
        x = float32(0.430574) * r + float32(0.341550) * g + float32(0.178325) * b
        y = float32(0.222015) * r + float32(0.706655) * g + float32(0.071330) * b
        z = float32(0.020183) * r + float32(0.129553) * g + float32(0.939180) * b
        bright = float32(116 / 270) * _cube_root(max(y, float32(0.008))) - float32(16 / 270)
        light = bright if y > float32((6 / 29) ** 3) else float32((29 / 3) ** 3 / 270) * y
        inverse = float32(1) / (x + float32(15) * y + float32(3) * z + float32(1e-12))
        chroma = float32(13) * light
        lightness[pixel] = light
        u[pixel] = chroma * (float32(4) * x * inverse - float32(0.197833)) + float32(88 / 270)
        v[pixel] = chroma * (float32(9) * y * inverse - float32(0.468331)) + float32(134 / 270)


@_kernel
def _cube_root(value: float) -> float:
    """One step of Halley's method from square roots, which vectorise where `cbrt` does not."""
    root = np.sqrt(value)
    guess = float32(0.56) * np.sqrt(root) + float32(0.44) * root
    cube = guess * guess * guess
    return guess * (cube + value + value) / (cube + cube + value)


@_kernel
def _gradients(luv: np.ndarray, magnitude: np.ndarray, orientation: np.ndarray) -> None:
    """The strongest gradient among the colours at each pixel; orientation is in bins, 0 to 6."""
    _, height, width = luv.shape
    across, down = np.empty(width, np.float32), np.empty(width, np.float32)
    best_across, best_down = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        y_above, y_below = max(y - 1, 0), min(y + 1, height - 1)
        per_row = float32(1 / (y_below - y_above))
        strongest, angle = magnitude[y], orientation[y]
        strongest[:] = -1
        for colour in range(COLOURS):
            row, above, below = luv[colour, y], luv[colour, y_above], luv[colour, y_below]
            across[0], across[-1] = row[1] - row[0], row[-1] - row[-2]
            for x in range(width - 2):
                across[x + 1] = (row[x + 2] - row[x]) * float32(0.5)
            for x in range(width):
                down[x] = (below[x] - above[x]) * per_row
            for x in range(width):
                dx, dy = across[x], down[x]
                strength = dx * dx + dy * dy
                stronger = strength > strongest[x]
                best_across[x] = dx if stronger else best_across[x]
                best_down[x] = dy if stronger else best_down[x]
                strongest[x] = max(strength, strongest[x])
        for x in range(width):
            strongest[x] = np.sqrt(strongest[x])
            angle[x] = _orientation_in_bins(best_across[x], best_down[x])


@_kernel
def _orientation_in_bins(dx: float, dy: float) -> float:
    """`atan2` modulo π to within 0.1°, as a polynomial so that it vectorises."""
    slope = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + float32(1e-12))
    bend = (float32(1) - slope) * (float32(0.2447) + float32(0.0663) * slope)
    angle = slope * (float32(np.pi / 4) + bend) * float32(ORIENTATIONS / np.pi)
    angle = float32(ORIENTATIONS / 2) - angle if abs(dy) > abs(dx) else angle
    return float32(ORIENTATIONS) - angle if dx * dy < 0 else angle


@_kernel
def _aggregate(
    luv: np.ndarray,
    magnitude: np.ndarray,
    contrast: np.ndarray,
    orientation: np.ndarray,
    channels: np.ndarray,
) -> None:
    width = luv.shape[2]
    normalised, votes = np.empty((CELL, width), np.float32), np.empty((CELL, width), np.float32)
    for cell_row in range(channels.shape[1]):
        y = CELL * cell_row
        for colour in range(COLOURS):
            gain = CHROMA_GAIN if colour else LIGHTNESS_GAIN
            _average_cells(luv[colour, y], luv[colour, y + 1], gain, channels[colour, cell_row])
        for line in range(CELL):
            raw, local, out = magnitude[y + line], contrast[y + line], normalised[line]
            for x in range(width):
                out[x] = raw[x] / (local[x] + float32(0.005))
        _average_cells(normalised[0], normalised[1], MAGNITUDE_GAIN, channels[COLOURS, cell_row])
        for direction in range(ORIENTATIONS):
            for line in range(CELL):
                angle, strength, out = orientation[y + line], normalised[line], votes[line]
                for x in range(width):
                    apart = abs(angle[x] - float32(direction))
                    apart = min(apart, float32(ORIENTATIONS) - apart)
                    out[x] = strength[x] * max(float32(1) - apart, float32(0))
            cells = channels[COLOURS + 1 + direction, cell_row]
            _average_cells(votes[0], votes[1], ORIENTATION_GAIN, cells)


@_kernel
def _average_cells(upper: np.ndarray, lower: np.ndarray, gain: float, cells: np.ndarray) -> None:
    weight = float32(gain / 4)
    for x in range(len(cells)):
        total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
        cells[x] = np.int32(min(total * weight + float32(0.5), float32(255)))
