"""HistLBP: colour histograms and local binary patterns (Xiong et al., ECCV 2014)."""

import numpy as np

from reid.features import colour
from reid.features.base import Feature
from reid.features.binary_patterns import circular_patterns, uniform_bins
from reid.features.histograms import nearest_bins, strip_histograms, unit_length, unit_sum

BINS = 16
CIRCLES = ((8, 1), (16, 2))  # points, radius
GREY_LEVELS = 10_000  # greys closer than one of these count as equal


class HistLBP(Feature):
    """RGB, HSV, Y, Cb and LBP histograms: 430 values a strip, 2,580 at the default settings.

    >>> HistLBP().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 2580)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows = self._strip_rows(spread=True)
        codes = [
            nearest_bins(colour.rgb(image), 1e-5, 1 / BINS, BINS),
            nearest_bins(colour.hsv(image), 1e-5, 1 / BINS, BINS),
            nearest_bins(colour.luma(image)[None], 16, 220 / BINS, BINS),
            nearest_bins(colour.blue_chroma(image)[None], 16, 225 / BINS, BINS),
        ]
        colours = unit_sum(strip_histograms(np.concatenate(codes), rows, BINS))

        grey = colour.grey(image) * (GREY_LEVELS / 255)
        textures = []
        for points, radius in CIRCLES:
            bins = uniform_bins(points)
            patterns = bins.take(circular_patterns(grey, points, radius))
            inner_rows = rows - [0, 2 * radius]  # the whole circle lies in the strip
            textures.append(
                unit_sum(strip_histograms(patterns[None], inner_rows, int(bins[-1]) + 1))
            )
        parts = (colours.ravel(), np.concatenate(textures, axis=None))
        return np.concatenate([unit_length(part) for part in parts])
