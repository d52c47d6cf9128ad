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

LEVELS_PER_OCTAVE = 8
LEVELS_PER_COMPUTED = 8
GRADIENT_POWER = 0.11
# Pixels repeated beyond each edge, across and down, so that people who are partly out are found.
MARGIN = np.array([12, 16])


def build_pyramid(rgb: np.ndarray, min_height: float, max_height: float) -> Iterator[Level]:
    """Levels whose windows hold people from `min_height` to `max_height` pixels tall."""
    count = math.floor(LEVELS_PER_OCTAVE * math.log2(max_height / min_height) + 1.5)
    image_size = np.array(rgb.shape[1::-1])

    def nearest_computed(step: int) -> int:
        return (step + (LEVELS_PER_COMPUTED - 1) // 2) // LEVELS_PER_COMPUTED * LEVELS_PER_COMPUTED

    for computed, steps in groupby(range(count), nearest_computed):
        scale = window.PERSON_HEIGHT / min_height * 2 ** (-computed / LEVELS_PER_OCTAVE)
        size = np.maximum(np.round(image_size * scale / CELL), 1).astype(int) * CELL
        rgb = resize_image(rgb, size)
        across, down = MARGIN
        padded = cv2.copyMakeBorder(rgb, down, down, across, across, cv2.BORDER_REPLICATE)
        channels = compute_channels(padded)
        cells, pixel_size = np.array(channels.shape[:0:-1]), image_size / size
        for step in steps:
            ratio = 2 ** ((computed - step) / LEVELS_PER_OCTAVE)
            columns, rows = np.round(cells * ratio).astype(int)
            if columns >= window.COLUMNS and rows >= window.ROWS:
                cell_size = CELL * pixel_size * cells / (columns, rows)
                yield Level(resample(channels, columns, rows), cell_size, -MARGIN * pixel_size)


def resize_image(rgb: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Resize to (width, height) without aliasing, in halvings: OpenCV's area filter is slow."""
    width, height = size
    while rgb.shape[1] > 2 * width + 2 and rgb.shape[0] > 2 * height + 2:
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2))
    return cv2.resize(rgb, (width, height))


def resample(channels: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Estimate the smoothed channels of the same image at a nearby scale."""
    gain = (rows / channels.shape[1]) ** -GRADIENT_POWER
    level = np.empty((CHANNELS, rows, columns), np.uint8)
    for source, plane in zip(channels, level, strict=True):
        cv2.GaussianBlur(cv2.resize(source, (columns, rows)), (3, 3), 0, plane)
    gradients = level[COLOURS:].reshape(-1, columns)
    cv2.convertScaleAbs(gradients, gradients, gain)
    return level
