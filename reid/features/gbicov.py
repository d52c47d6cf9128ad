"""gBiCov: covariances of biologically inspired features (Ma, Su and Jurie, IVC 2014).

H, S and V are each split into twelve bands of Gabor energy. For each pair of neighbouring bands
a strip gives two numbers: how far apart the bands' covariance descriptors are, and their level.
"""

import numpy as np

from reid.features import colour
from reid.features.base import HEIGHT, Feature
from reid.features.compiled import fast_kernel
from reid.features.gabor import BANDS, gabor_energies
from reid.features.gaussians import fit_gaussian, pool_rows, row_shares
from reid.features.histograms import unit_length
from reid.features.lanes import LANES, aligned_zeros, in_lanes

COORDINATES = 7  # the energy, x, y, and the energy's first and second derivatives along both
SINGULAR = 1e-10  # determinant of the correlations; those of photographs lie above 1e-6
LARGEST_RATIO = 1e10
_HEIGHTS = np.arange(HEIGHT, dtype=np.float32).reshape(-1, LANES)


class GBiCov(Feature):
    """Distances and levels of Gabor bands: 36 values a strip, 216 at the default settings.

    >>> GBiCov().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 216)
    """

    non_negative = True

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows, planes = self._strip_rows(spread=False), colour.hsv(image)
        shares = row_shares(rows[:, 0], rows[0, 1], HEIGHT)
        gaussians = np.zeros((3, BANDS, self.strips, COORDINATES + 1, COORDINATES + 1), np.float32)
        bordered = np.zeros((self.width + 2, HEIGHT + 2), np.float32)
        for plane, bands in zip(planes, gaussians, strict=True):
            for energy, strips in zip(gabor_energies(plane), bands, strict=True):
                bordered[1:-1, 1:-1] = energy
                pool_rows(_row_gaussians(bordered), shares, strips)
        levels, triangles = gaussians[..., 0, 1], gaussians[..., 1:, 1:].astype(float)
        covariances = triangles + np.triu(triangles, 1).mT
        distances = covariance_distances(covariances[:, ::2], covariances[:, 1::2])
        distances[np.ptp(planes, axis=(1, 2)) == 0] = 0  # all that a flat plane shows is the border
        parts = (distances, (levels[:, ::2] + levels[:, 1::2]) / 2)
        return np.concatenate([unit_length(np.sqrt(part).ravel()) for part in parts])


def covariance_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """√Σ ln²λ over the generalised eigenvalues of (..., d, d) pairs; 0 if either is singular."""
    pairs = np.stack([first, second])
    volumes = np.diagonal(pairs, axis1=-2, axis2=-1).prod(axis=-1)
    regular = (volumes > 0) & (np.linalg.det(pairs) > SINGULAR * volumes)
    pairs[:, ~regular.all(axis=0)] = np.eye(pairs.shape[-1])
    whitening = np.linalg.inv(np.linalg.cholesky(pairs[1]))
    ratios = np.linalg.eigvalsh(whitening @ pairs[0] @ whitening.mT)
    ratios[(ratios <= 0) | (ratios >= LARGEST_RATIO)] = 1
    return np.linalg.norm(np.log(ratios), axis=-1)


@fast_kernel
def _row_gaussians(bordered: np.ndarray) -> np.ndarray:
    """The Gaussian of each row of an [x, y] map with a border, as `pool_rows` takes them."""
    width, groups, size = len(bordered) - 2, HEIGHT // LANES, np.int64(COORDINATES + 1)
    energy, heights = in_lanes(bordered), in_lanes(_HEIGHTS)
    samples, weights = in_lanes(aligned_zeros(width, size)), in_lanes(aligned_zeros(width, size))
    rows = aligned_zeros(groups * size, size).reshape(groups, size, size, LANES)
    for group in range(groups):
        y = group * LANES + 1
        for x in range(width):
            left, centre, right = energy[x, y], energy[x + 1, y], energy[x + 2, y]
            above, below = energy[x + 1, y - 1], energy[x + 1, y + 1]
            samples[x, 0], samples[x, 1], samples[x, 2] = centre, x, heights[group, 0]
            samples[x, 3], samples[x, 4] = right - left, 2 * centre - left - right
            samples[x, 5], samples[x, 6] = below - above, 2 * centre - above - below
            weights[x, 0] = 1
        fit_gaussian(samples, weights, width, size, np.bool_(False), in_lanes(rows[group]))
    return rows
