"""Windows around people, as the detector will meet them."""

import cv2
import numpy as np

from detection.acf import box_fit, window
from detection.acf.channels import CELL, compute_channels
from detection.acf.pyramid import resample
from detection.boxes import around, centres
from detection.training.augment import degrade, hide_part

CONTEXT = 6  # cells around the window, which keep the filters' border effects out of it
# How far the nearest window can be from a person: across and down in heights, and log scale.
GRID_SLACK = np.array([0.04, 0.04, 0.05])


def sample_person(
    rgb: np.ndarray, box: np.ndarray, slack: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The features of one window near the box, and the correction that would fit it to the box."""
    error = random.uniform(-slack, slack)
    height = box[3] * np.exp(error[2])
    stretch = np.exp(random.uniform(-0.1, 0.1))
    size = height * np.array([stretch * window.PERSON_WIDTH / window.PERSON_HEIGHT, 1])
    centre = centres(box) + error[:2] * height
    correction = box_fit.corrections(around(centre, size), box)

    # Most pyramid levels are resampled from another scale, so these channels are too.
    cells = np.array([window.COLUMNS, window.ROWS]) + 2 * CONTEXT
    pixels = np.round(cells * 2 ** random.uniform(-0.5, 0.5)).astype(int) * CELL
    extent = cells * CELL * size / (window.PERSON_WIDTH, window.PERSON_HEIGHT)
    patch = _cut(rgb, centre, extent, pixels, tilt=random.normal(0, 2))
    if random.random() < 0.5:
        patch = np.ascontiguousarray(patch[:, ::-1])
        correction[0] *= -1
    hide_part(patch, around(pixels / 2, size * pixels / extent), random)
    level = resample(compute_channels(degrade(patch, random)), *cells)
    return level[:, CONTEXT:-CONTEXT, CONTEXT:-CONTEXT].flatten(), correction


def _cut(
    rgb: np.ndarray, centre: np.ndarray, extent: np.ndarray, size: np.ndarray, tilt: float
) -> np.ndarray:
    """The region of that extent, turned by `tilt` degrees, as an image of (width, height)."""
    # Warping only interpolates, so it is done at the source's resolution and shrunk after.
    fine = size * max(round(extent[1] / size[1]), 1)
    linear = cv2.getRotationMatrix2D((0, 0), tilt, 1)[:, :2] * (extent / fine)
    to_source = np.column_stack([linear, centre - 0.5 - linear @ (fine - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(rgb, to_source, tuple(fine), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(patch, tuple(size), interpolation=cv2.INTER_AREA)
