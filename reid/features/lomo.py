"""LOMO: local maximal occurrence (Liao et al., CVPR 2015).

Colour and texture codes are counted in square windows, and each row of windows keeps the largest
count of every code, so that a pattern may move sideways as the person turns.
"""

import cv2
import numpy as np

from reid.features import colour
from reid.features.base import Feature, check_range
from reid.features.compiled import exact_kernel
from reid.features.histograms import unit_length

COLOUR_LEVELS = 8
TEXTURE_RADII = (3, 5)
TEXTURE_CODES = 3**4
TOLERANCE = 0.3  # a neighbour within this share of the centre counts as equal
SURROUND_SIGMAS = (5, 20)
RETINEX_SPREAD = 3  # standard deviations from mid-grey to black and to white
LEAST_CONTRAST = 0.01  # keeps the gain from magnifying rounding error in a flat image


class LOMO(Feature):
    """HSV and SILTP maxima: 674 values a strip and scale, 4,044 at the default settings.

    Windows are as wide as a strip is high. Beyond the settings of `Feature`, `scales` is the
    number of times the image is described, each at half the size of the last. The authors use
    `strips=24, overlap=True, scales=3`, which is the feature `lomo-original`.

    >>> LOMO(strips=24, overlap=True, scales=3).transform([np.zeros((9, 3, 3), np.uint8)]).shape
    (1, 26960)
    """

    non_negative = True

    def __init__(
        self,
        strips: int = 6,
        overlap: bool = False,
        width: int = 48,
        scales: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(strips, overlap, width, n_jobs)
        self.scales = scales

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows = self._strip_rows(spread=False)
        side = int(rows[0, 1])
        step = side // 2 if self.overlap else side
        levels = colour.hsv(retinex(image)) * COLOUR_LEVELS
        levels = np.minimum(levels.astype(np.uint16), COLOUR_LEVELS - 1)
        grey = np.rint(colour.grey(image))
        maxima = []
        for scale in range(self.scales):
            if scale:
                levels, grey = _quad_sums(levels) // 4, _quad_sums(grey) / 4
            fitting = rows[rows[:, 1] <= len(grey)]
            joint = (levels[0] * COLOUR_LEVELS + levels[1]) * COLOUR_LEVELS + levels[2]
            coded = [(joint, COLOUR_LEVELS**3)]
            coded += [(_ternary_patterns(grey, radius), TEXTURE_CODES) for radius in TEXTURE_RADII]
            maxima.append([_row_maxima(codes, bins, fitting, side, step) for codes, bins in coded])
        blocks = (np.concatenate(block, axis=None) for block in zip(*maxima, strict=True))
        return np.concatenate([unit_length(np.log(1 + block)) for block in blocks])

    def _check_settings(self) -> None:
        super()._check_settings()
        check_range("scales", self.scales, range(1, 5))


def retinex(image: np.ndarray) -> np.ndarray:
    """Each pixel relative to the brightness around it, which evens out lighting; uint8 RGB.

    The channels share one surround. Giving each its own turns large plain garments grey.
    """
    light = image + np.float32(1)
    brightness = light[..., 0] + light[..., 1] + light[..., 2]
    near, far = (
        cv2.GaussianBlur(brightness, (6 * sigma + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)
        for sigma in SURROUND_SIGMAS
    )
    ratios = np.log(light / cv2.merge([np.sqrt(near * far)] * 3))
    gain = 127.5 / (RETINEX_SPREAD * max(ratios.std(), LEAST_CONTRAST))
    return np.clip((ratios - ratios.mean()) * gain + 128, 0, 255).astype(np.uint8)


def _quad_sums(planes: np.ndarray) -> np.ndarray:
    """Sums of 2×2 blocks, without an odd last row or column."""
    pairs = planes[..., :-1:2, :] + planes[..., 1::2, :]
    return pairs[..., :-1:2] + pairs[..., 1::2]


def _ternary_patterns(grey: np.ndarray, radius: int) -> np.ndarray:
    """SILTP: whether each of four neighbours is darker than a pixel, brighter, or alike."""
    bordered = cv2.copyMakeBorder(grey, radius, radius, radius, radius, cv2.BORDER_REPLICATE)
    return _compare_neighbours(bordered, radius)


@exact_kernel
def _compare_neighbours(bordered: np.ndarray, radius: int) -> np.ndarray:
    height, width = bordered.shape[0] - 2 * radius, bordered.shape[1] - 2 * radius
    codes = np.zeros((height, width), np.uint16)
    for y in range(height):
        centres = bordered[y + radius, radius:]
        for down, across in ((1, 2), (0, 1), (1, 0), (2, 1)):
            neighbours = bordered[y + down * radius, across * radius :]
            for x in range(width):
                darker = neighbours[x] < (1 - TOLERANCE) * centres[x]
                brighter = neighbours[x] > (1 + TOLERANCE) * centres[x]
                codes[y, x] = 3 * codes[y, x] + darker + 2 * brighter
    return codes


@exact_kernel
def _row_maxima(codes: np.ndarray, bins: int, rows: np.ndarray, side: int, step: int) -> np.ndarray:
    """The largest count of each code over the windows of each strip, shape (strips, bins)."""
    side = min(side, codes.shape[1])
    maxima = np.zeros((len(rows), bins), np.float32)
    counts = np.zeros(bins, np.int32)
    for strip in range(len(rows)):
        for left in range(0, codes.shape[1] - side + 1, step):
            for y in range(rows[strip, 0], rows[strip, 1]):
                for code in codes[y, left : left + side]:
                    counts[code] += 1
            for index in range(bins):
                maxima[strip, index] = max(maxima[strip, index], np.float32(counts[index]))
                counts[index] = 0
    return maxima
