"""ELF: the ensemble of localised features (Gray and Tao, ECCV 2008).

A histogram in every strip of each of 19 texture filters and 8 colour channels.
"""

import math
from functools import cache

import numpy as np
from scipy import fft

from reid.features import colour
from reid.features.base import HEIGHT, Feature
from reid.features.compiled import fast_kernel
from reid.features.histograms import nearest_bins, strip_histograms, unit_sum

BINS = 16
REACH = 24  # pixels from a filter's centre to its edge
SCHMID_CYCLES = {2: 1, 4: 2, 6: 3, 8: 3, 10: 4}  # for each σ, τ runs from 1 to this
GABOR_SHAPES = ((math.sqrt(2), 4, 0.3), (math.sqrt(2), 8, 0.3), (1, 4, 0.4))  # σ, λ, γ
TEXTURE_SPREAD, RGB_SPREAD = 5, 2  # standard deviations from the mean to the outermost bins


class ELF(Feature):
    """Schmid, Gabor and colour histograms: 432 values a strip, 2,592 at the default settings.

    >>> ELF().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 2592)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        rgb = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
        chroma = np.stack([colour.blue_chroma(image), colour.red_chroma(image)])
        codes = [
            _standard_score_bins(_filtered(colour.grey(image)), TEXTURE_SPREAD),
            _standard_score_bins(rgb, RGB_SPREAD),
            nearest_bins(colour.hsv(image), 0, 1 / (BINS - 1), BINS),
            nearest_bins(chroma, 0, 255 / (BINS - 1), BINS),
        ]
        counts = strip_histograms(np.concatenate(codes), self._strip_rows(spread=False), BINS)
        return unit_sum(counts).ravel()


def _filtered(grey: np.ndarray) -> np.ndarray:
    """The response to every filter, with zeros outside the image: (19, height, width)."""
    height, width = grey.shape
    padded = (fft.next_fast_len(HEIGHT + REACH, True), fft.next_fast_len(width + REACH, True))
    spectra = _filter_spectra(padded) * fft.rfft2(grey.astype(np.float32), padded)
    rows = fft.ifft(spectra, axis=1, overwrite_x=True)[:, :height]
    return np.ascontiguousarray(fft.irfft(rows, padded[1])[..., :width])


@cache
def _filter_spectra(shape: tuple[int, int]) -> np.ndarray:
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    radius = np.hypot(x, y)
    filters = []
    for sigma, most_cycles in SCHMID_CYCLES.items():
        for cycles in range(1, most_cycles + 1):
            rings = np.cos(np.pi * cycles * radius / sigma) * np.exp(-0.5 * (radius / sigma) ** 2)
            filters.append(rings - rings.mean())  # its scale drops out of the standard score
    for spread, wavelength, aspect in GABOR_SHAPES:
        inside = (abs(x) <= math.ceil(3 * spread)) & (abs(y) <= math.ceil(3 * spread / aspect))
        envelope = inside * np.exp(-0.5 * (x**2 + (aspect * y) ** 2) / spread**2)
        wave = envelope * np.cos(2 * np.pi * x / wavelength)
        filters += [wave, wave.T]
    centred = np.zeros((len(filters), *shape))
    centred[:, y, x] = filters  # negative offsets wrap round, as the transform does
    return fft.rfft2(centred).real.astype(np.float32)  # symmetric filters have real spectra


@fast_kernel
def _standard_score_bins(planes: np.ndarray, spread: int) -> np.ndarray:
    """Bin each plane so that the bins span its mean ± `spread` standard deviations."""
    flat = planes.reshape(len(planes), -1)
    count = flat.shape[1]
    codes = np.empty(flat.shape, np.uint8)
    for plane in range(len(flat)):
        origin, total, squares = np.float64(flat[plane, 0]), 0.0, 0.0
        for index in range(count):
            total += flat[plane, index] - origin
            squares += (flat[plane, index] - origin) ** 2
        mean = origin + total / count
        deviation = math.sqrt((squares - total**2 / count) / (count - 1))
        gain = (BINS - 1) / (2 * spread * deviation) if squares > 0 else 0.0
        for index in range(count):
            place = (flat[plane, index] - mean) * gain + BINS / 2
            codes[plane, index] = np.int32(min(max(place, 0.0), BINS - 1.0))
    return codes.reshape(planes.shape)
