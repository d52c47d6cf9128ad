"""The fast pyramid: channels at every scale, computed once an octave and resampled between.

Gradient channels of natural images follow a power law in scale, so a resampled level only needs
multiplying by a constant to pass for a computed one.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from detection.acf import window
from detection.acf.channels import CELL, CHANNELS, COLOURS, compute_channels
from detection.acf.level import Level
from detection.halvings import Halvings
from detection.search import Search

LEVELS_PER_OCTAVE = 8
GRADIENT_POWER = 0.11
# Pixels repeated beyond each edge, across and down, so that people who are partly out are found.
MARGIN = np.array([12, 16])
# From a window's centre to its edges and a step more, in heights of its person.
_REACH = (np.array([window.COLUMNS, window.ROWS]) / 2 + window.STRIDE) * CELL / window.PERSON_HEIGHT


def build_pyramid(
    image: Halvings,
    min_height: float,
    max_height: float,
    per_octave: int = LEVELS_PER_OCTAVE,
    search: Search | None = None,
) -> Iterator[Level]:
    """Levels whose windows hold people from `min_height` to `max_height` pixels tall.

    With a `search`, they cover only the parts of the image that it needs at their scale.
    """
    count = math.floor(per_octave * math.log2(max_height / min_height) + 1.5)

    def nearest_computed(step: int) -> int:
        return (step + (per_octave - 1) // 2) // per_octave

    for octave, steps in groupby(range(count), nearest_computed):
        heights = [min_height * 2 ** (step / per_octave) for step in steps]
        computed = min_height * 2**octave
        parts = search.parts(heights, _REACH) if search else [np.array([(0, 0), image.size])]
        for part in parts:
            channels, pixel_size, origin = _channels_of(
                image, part, computed / window.PERSON_HEIGHT
            )
            cells = np.array(channels.shape[:0:-1])
            for height in heights:
                columns, rows = np.round(cells * computed / height).astype(int).tolist()
                if columns >= window.COLUMNS and rows >= window.ROWS:
                    cell_size = CELL * pixel_size * cells / (columns, rows)
                    yield Level(resample(channels, columns, rows), cell_size, origin, height)


def _channels_of(image: Halvings, part: np.ndarray, step: float) -> tuple[np.ndarray, ...]:
    """The channels between two corners, the size of their pixels, and where the first lies."""
    source, shrink = image.level(step, enlarge=1)
    whole = np.array(source.shape[1::-1])
    low, high = np.maximum(part[0] // shrink, 0), np.minimum(-(-part[1] // shrink), whole)
    size = np.maximum(np.round((high - low) * shrink / step / CELL), 1).astype(int) * CELL
    # A halving is soft already, and a linear filter would soften it further.
    method = cv2.INTER_LINEAR if shrink == 1 else cv2.INTER_CUBIC
    rgb = cv2.resize(
        source[low[1] : high[1], low[0] : high[0]], size.tolist(), interpolation=method
    )
    before, after = MARGIN * (low == 0), MARGIN * (high == whole)
    rgb = cv2.copyMakeBorder(rgb, before[1], after[1], before[0], after[0], cv2.BORDER_REPLICATE)
    pixel_size = (high - low) * shrink / size
    return compute_channels(rgb), pixel_size, low * shrink - before * pixel_size


def resample(channels: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Estimate the smoothed channels of the same image at a nearby scale."""
    gain = (rows / channels.shape[1]) ** -GRADIENT_POWER
    level = np.empty((CHANNELS, rows, columns), np.uint8)
    for source, plane in zip(channels, level, strict=True):
        cv2.GaussianBlur(cv2.resize(source, (columns, rows)), (3, 3), 0, plane)
    if gain != 1:
        gradients = level[COLOURS:].reshape(-1, columns)
        cv2.convertScaleAbs(gradients, gradients, gain)
    return level
