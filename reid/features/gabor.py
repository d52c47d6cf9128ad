"""The Gabor energy maps of gBiCov.

With a round envelope, a complex Gabor filter is a product of one along each axis, and the
orientations φ and π − φ are sums and differences of the same four real products. The filter's
constant term, exp(−2π²) of its peak, is below float32's precision and is left out.
"""

from functools import cache
from math import pi, sqrt

import numpy as np

from reid.features.compiled import fast_kernel
from reid.features.lanes import LANES, aligned_zeros, in_lanes, splat

BANDS = 12
ORIENTATIONS = 8
HIGHEST_FREQUENCY = 0.7888 * pi
SIGMA = 2 * pi
REACH = 2 * BANDS  # pixels from the largest filter's centre to its edge


def gabor_energies(plane: np.ndarray) -> np.ndarray:
    """For each band, the larger modulus of two filter sizes, averaged over the orientations.

    Takes (height, width), the height a multiple of LANES; returns (bands, width, height).
    """
    height, width = plane.shape
    bordered = np.zeros((width, height + 2 * REACH), np.float32)
    bordered[:, REACH:-REACH] = plane.T
    energies = aligned_zeros(BANDS * width, height // LANES).reshape(BANDS, width, height)
    for band, energy in enumerate(energies, start=1):
        _add_band(bordered, _taps(band), energy)
    return energies


@cache
def _taps(band: int) -> np.ndarray:
    """Half of each 1-D filter, as [orientation from 0 to π/2, axis, cosine or sine, offset]."""
    frequency = HIGHEST_FREQUENCY / sqrt(2) ** (band - 1)
    offsets = np.arange(2 * band + 1)
    envelope = frequency / SIGMA * np.exp(-((frequency * offsets / SIGMA) ** 2))
    envelope[0] /= 2  # the centre is met from both sides
    angles = np.arange(ORIENTATIONS // 2 + 1) * pi / ORIENTATIONS
    phases = np.stack([np.sin(angles), np.cos(angles)], axis=1)[..., None] * frequency * offsets
    return (np.stack([np.cos(phases), np.sin(phases)], axis=2) * envelope).astype(np.float32)


@fast_kernel
def _add_band(bordered: np.ndarray, taps: np.ndarray, energy: np.ndarray) -> None:
    width, height = energy.shape
    reach = taps.shape[3] - 1  # of the larger filter; the smaller lacks its last tap
    pixels, sums = in_lanes(bordered), in_lanes(energy)
    # The image filtered down its columns, as [x, smaller or larger], with zeros on both sides.
    evens = in_lanes(aligned_zeros(width + 2 * reach, np.int64(2)))
    odds = in_lanes(aligned_zeros(width + 2 * reach, np.int64(2)))
    for angle in range(len(taps)):
        down, across = taps[angle, 0], taps[angle, 1]
        # At 0 and π/2 the mirrored orientation is the same one.
        share = (1 if 0 < angle < len(taps) - 1 else 0.5) / ORIENTATIONS
        for y in range(0, height, LANES):
            for x in range(width):
                even = odd = smaller_even = smaller_odd = splat(0)
                for offset in range(reach + 1):
                    smaller_even, smaller_odd = even, odd
                    after, before = pixels[x, REACH + y + offset], pixels[x, REACH + y - offset]
                    even += (after + before) * down[0, offset]
                    odd += (after - before) * down[1, offset]
                evens[reach + x, 0], evens[reach + x, 1] = smaller_even, even
                odds[reach + x, 0], odds[reach + x, 1] = smaller_odd, odd
            for x in range(reach, reach + width):
                direct = mirrored = splat(0)
                for larger in range(2):
                    cos_cos = cos_sin = sin_cos = sin_sin = splat(0)
                    for offset in range(reach + larger):
                        cosine, sine = across[0, offset], across[1, offset]
                        after, before = evens[x + offset, larger], evens[x - offset, larger]
                        cos_cos += (after + before) * cosine
                        cos_sin += (after - before) * sine
                        after, before = odds[x + offset, larger], odds[x - offset, larger]
                        sin_cos += (after + before) * cosine
                        sin_sin += (after - before) * sine
                    real, imaginary = cos_cos - sin_sin, sin_cos + cos_sin
                    direct = max(direct, real * real + imaginary * imaginary)
                    real, imaginary = cos_cos + sin_sin, sin_cos - cos_sin
                    mirrored = max(mirrored, real * real + imaginary * imaginary)
                sums[x - reach, y] += (sqrt(direct) + sqrt(mirrored)) * share
