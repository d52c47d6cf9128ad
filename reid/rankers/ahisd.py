"""AHISD: Cevikalp and Triggs, "Face recognition based on image sets", CVPR 2010.

Each set is a flat through its mean, along its main directions; the distance is the gap between two
flats. With orthonormal directions U and V, removing span(U) first leaves only a system as small
as V to solve for each pair, and all the pairs are solved together.
"""

import numpy as np

from reid.rankers.base import Compare
from reid.rankers.clust import ClusterRanker, cross_products, pad, runs

PARALLEL = 1e-10
"""The squared sine of the angle under which two directions count as one."""


class AHISD(ClusterRanker):
    """The distance between affine hulls.

    A hull keeps the fewest directions that hold the share `variance` of its set's variance. With
    all of them, hulls nearly meet in a space of few dimensions.

    >>> line, point = np.array([[0.0, 0.0], [1.0, 0.0]]), np.array([[9.0, 2.0]])
    >>> AHISD().distances([line], [point]).round(6).tolist()
    [[2.0]]
    """

    def __init__(
        self, variance: float = 0.5, clusters: int = 10, random_state: int | None = 0
    ) -> None:
        self.variance = variance
        self.clusters = clusters
        self.random_state = random_state

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        if not 0 < self.variance <= 1:
            raise ValueError(f"variance is a share above 0 and up to 1; got {self.variance}.")
        origin = gallery[0].mean(axis=0, dtype=np.float64)
        probe_hulls = [self._hull(vectors - origin) for vectors in probes]
        gallery_hulls = pad([self._hull(vectors - origin) for vectors in gallery])
        parts = runs(probe_hulls, len(gallery) * gallery_hulls.shape[1] ** 2)
        return np.vstack([_gaps(pad(run), gallery_hulls) for run in parts])

    def _hull(self, vectors: np.ndarray) -> np.ndarray:
        """The mean, followed by orthonormal directions."""
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        spread, mixes = np.linalg.eigh(centred @ centred.T)
        spread, mixes = spread[::-1], mixes[:, ::-1]
        needed = np.cumsum(spread) - spread < self.variance * spread.sum()
        # Copies of one vector differ from their mean by rounding, which is no direction.
        needed &= spread > 1e-12 * spread[0] + 1e-24 * (mean @ mean)
        return np.vstack([mean, (mixes[:, needed] / np.sqrt(spread[needed])).T @ centred])


def _gaps(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The (P, G) distances between padded hulls."""
    products = cross_products(probes, gallery)
    probe_own = np.matvec(probes, probes[:, 0])[:, None]
    gallery_own = np.matvec(gallery, gallery[:, 0])
    # The difference of the means: its squared length, and its parts along each set's directions.
    squared = probe_own[..., 0] + gallery_own[:, 0] - 2 * products[..., 0, 0]
    along_probe = probe_own[..., 1:] - products[..., 1:, 0]
    along_gallery = products[..., 0, 1:] - gallery_own[:, 1:]

    cosines = products[..., 1:, 1:]
    remainder = along_gallery - np.vecmat(along_probe, cosines)
    squared_sines, axes = np.linalg.eigh(np.eye(cosines.shape[-1]) - cosines.mT @ cosines)
    squared_sines[squared_sines < PARALLEL] = np.inf
    squared -= (along_probe**2).sum(-1) + (np.vecmat(remainder, axes) ** 2 / squared_sines).sum(-1)
    return np.sqrt(np.maximum(squared, 0))
