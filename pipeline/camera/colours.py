"""A detection's colours, from head to foot: enough to tell neighbours apart, in microseconds.

The matcher is far better at it, and a hundred times slower, so it sees only the chosen crops.
"""

import numpy as np
from numba import njit

BANDS, BINS = 4, 8
ROWS, COLUMNS = 48, 8  # of pixels that are sampled
HALF_WIDTH = 0.1  # in heights: the middle of a box is nearly all person
CHROMA_GAIN, DARK = 1.5, 40  # chroma is relative to brightness, except where that is mostly noise


@njit(cache=True, nogil=True)
def colour_vectors(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each box, the roots of histograms of brightness and two chromas: (n, 96), of length 1."""
    counts = np.zeros((len(boxes), BANDS, 3, BINS))
    for index in range(len(boxes)):
        left, top, width, height = (
            boxes[index, 0],
            boxes[index, 1],
            boxes[index, 2],
            boxes[index, 3],
        )
        for row in range(ROWS):
            y = min(max(int(top + height * (row + 0.5) / ROWS), 0), rgb.shape[0] - 1)
            for column in range(COLUMNS):
                across = left + width / 2 + height * HALF_WIDTH * ((2 * column + 1) / COLUMNS - 1)
                x = min(max(int(across), 0), rgb.shape[1] - 1)
                red, green, blue = 1.0 * rgb[y, x, 0], 1.0 * rgb[y, x, 1], 1.0 * rgb[y, x, 2]
                light = (red + green + blue) / 3
                gain = CHROMA_GAIN / (light + DARK)
                values = light / 255, 0.5 + gain * (red - green), 0.5 + gain * 1.5 * (blue - light)
                for channel in range(3):
                    place = min(max(values[channel], 0.0), 0.999) * (BINS - 1)
                    band, low = row * BANDS // ROWS, int(place)
                    counts[index, band, channel, low] += 1 - (place - low)
                    counts[index, band, channel, low + 1] += place - low
    return np.sqrt(counts.reshape(len(boxes), BANDS * 3 * BINS) / (3 * ROWS * COLUMNS))
