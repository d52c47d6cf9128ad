"""gBiCov: covariances of biologically inspired features (Ma, Su and Jurie, IVC 2014).

H, S and V are each split into twelve bands of Gabor energy. For each pair of neighbouring bands
a strip gives two numbers: how far apart the bands' covariance descriptors are, and their level.
"""

import numpy as np

from reid.features import colour
from reid.features.base import Feature
from reid.features.compiled import fast_kernel
from reid.features.gabor import gabor_energies
from reid.features.histograms import unit_length
from reid.features.lanes import LANES, aligned_zeros, in_lanes, splat, total

COORDINATES = 7  # x, y, the energy, and its first and second derivatives along both
SINGULAR = 1e-6  # a correlation matrix with a smaller determinant is singular to float32
LARGEST_RATIO = 1e10


class GBiCov(Feature):
    """Distances and levels of Gabor bands: 36 values a strip, 216 at the default settings.

    >>> GBiCov().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 216)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows, planes = self._strip_rows(spread=False), colour.hsv(image)
        moments = [_strip_moments(gabor_energies(plane), rows) for plane in planes]
        levels, covariances = map(np.stack, zip(*moments, strict=True))  # [channel, band, strip]
        distances = covariance_distances(covariances[:, ::2], covariances[:, 1::2])
        distances[np.ptp(planes, axis=(1, 2)) == 0] = 0  # all that a flat plane shows is the border
        parts = (distances, (levels[:, ::2] + levels[:, 1::2]) / 2)
        return np.concatenate([unit_length(np.sqrt(part).ravel()) for part in parts])


def covariance_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """√Σ ln²λ over the generalised eigenvalues of (..., d, d) pairs; 0 if either is singular."""
    pairs = np.stack([first, second])
    variances = np.diagonal(pairs, axis1=-2, axis2=-1)
    regular = (variances > 0).all(axis=-1) & (
        np.linalg.det(pairs) > SINGULAR * variances.prod(axis=-1)
    )
    pairs[:, ~regular.all(axis=0)] = np.eye(pairs.shape[-1])
    whitening = np.linalg.inv(np.linalg.cholesky(pairs[1]))
    ratios = np.linalg.eigvalsh(whitening @ pairs[0] @ whitening.mT)
    ratios[(ratios <= 0) | (ratios >= LARGEST_RATIO)] = 1
    return np.linalg.norm(np.log(ratios), axis=-1)


@fast_kernel
def _strip_moments(energies: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean energy (bands, strips) and covariances (bands, strips, 7, 7) of (bands, x, y) maps."""
    bands, width, height = energies.shape
    levels = np.zeros((bands, len(rows)))
    covariances = np.zeros((bands, len(rows), COORDINATES, COORDINATES))
    strip_height = rows[0, 1] - rows[0, 0]
    groups, area = -(-strip_height // LANES), strip_height * width
    bordered = np.zeros((width + 2, height + LANES + 2), np.float32)
    ruler = np.zeros((2, groups * LANES), np.float32)  # which lanes are in the strip, and their y
    for y in range(strip_height):
        ruler[0, y], ruler[1, y] = 1, y
    energy, lanes = in_lanes(bordered), in_lanes(ruler)
    samples = in_lanes(aligned_zeros(np.int64(COORDINATES), groups * width))
    for band in range(bands):
        for x in range(width):
            for y in range(height):
                bordered[x + 1, y + 1] = energies[band, x, y]
        for strip in range(len(rows)):
            for sample in range(groups * width):
                x, first = sample // groups + 1, sample % groups * LANES
                y = rows[strip, 0] + first + 1
                left, right, centre = energy[x - 1, y], energy[x + 1, y], energy[x, y]
                above, below = energy[x, y - 1], energy[x, y + 1]
                samples[0, sample], samples[1, sample], samples[2, sample] = (
                    x,
                    lanes[1, first],
                    centre,
                )
                samples[3, sample], samples[4, sample] = right - left, below - above
                samples[5, sample], samples[6, sample] = (
                    2 * centre - left - right,
                    2 * centre - above - below,
                )
            for axis in range(COORDINATES):
                sums = splat(0)
                for x in range(width):
                    for group in range(groups):
                        sums += samples[axis, x * groups + group] * lanes[0, group * LANES]
                mean = total(sums) / area
                if axis == 2:
                    levels[band, strip] = mean
                for x in range(width):
                    for group in range(groups):
                        sample = x * groups + group
                        samples[axis, sample] = (samples[axis, sample] - mean) * lanes[
                            0, group * LANES
                        ]
                for other in range(axis + 1):
                    sums = splat(0)
                    for sample in range(groups * width):
                        sums += samples[axis, sample] * samples[other, sample]
                    covariances[band, strip, axis, other] = total(sums) / area
                    covariances[band, strip, other, axis] = total(sums) / area
    return levels, covariances
