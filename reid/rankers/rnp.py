"""RNP: Yang, Zhu, Van Gool and Zhang, "Face recognition based on regularized nearest points
between image sets", FG 2013.

For sets X and Y of unit vectors, one ridge solve minimises
‖Xα − Yβ‖² + (Σα − 1)² + (Σβ − 1)² + λ‖α‖² + λ‖β‖². It needs inner products only, so the length
of the vectors is paid for once, in one matrix product.
"""

import numpy as np

from reid.rankers.base import Compare
from reid.rankers.clust import ClusterRanker, cross_products, pad, runs, unit_length


class RNP(ClusterRanker):
    """The distance between the regularised nearest points, each scaled to unit length: 0 to 2.

    Raising `regularisation` pulls the two points towards the means of their sets.

    >>> east, north = np.array([[2.0, 0.0]]), np.array([[0.0, 5.0]])
    >>> RNP().distances([east], [east, north]).round(3).tolist()
    [[0.0, 1.414]]
    """

    def __init__(
        self, regularisation: float = 0.1, clusters: int = 10, random_state: int | None = 0
    ) -> None:
        self.regularisation = regularisation
        self.clusters = clusters
        self.random_state = random_state

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        if not self.regularisation > 0:
            raise ValueError(f"regularisation must be above 0; got {self.regularisation}.")
        padded = _PaddedSets(gallery, self.regularisation)
        parts = runs(probes, padded.present.size)
        return np.vstack([_gaps(_PaddedSets(run, self.regularisation), padded) for run in parts])


class _PaddedSets:
    """Unit vectors, and the part of the ridge system that involves one set alone."""

    def __init__(self, sets: list[np.ndarray], regularisation: float) -> None:
        self.vectors = unit_length(pad(sets))
        size = self.vectors.shape[1]
        self.present = (np.arange(size) < np.array([[len(vectors)] for vectors in sets])) * 1.0
        self.gram = self.vectors @ self.vectors.mT
        sum_to_one = self.present[:, :, None] * self.present[:, None, :]
        self.system = self.gram + sum_to_one + regularisation * np.eye(size)


def _gaps(probes: _PaddedSets, gallery: _PaddedSets) -> np.ndarray:
    """The (P, G) distances. α is eliminated, which leaves a system in β for each pair."""
    cross = cross_products(probes.vectors, gallery.vectors)
    inverse = np.linalg.inv(probes.system)[:, None]
    alpha_alone, pull = np.matvec(inverse, probes.present[:, None]), inverse @ cross
    target = gallery.present + np.vecmat(alpha_alone, cross)
    beta = np.linalg.solve(gallery.system - cross.mT @ pull, target[..., None])[..., 0]
    alpha = alpha_alone + np.matvec(pull, beta)

    inner = np.vecdot(alpha, np.matvec(cross, beta))
    probe_squared = np.vecdot(alpha, np.matvec(probes.gram[:, None], alpha))
    gallery_squared = np.vecdot(beta, np.matvec(gallery.gram, beta))
    cosine = inner / np.sqrt(np.maximum(probe_squared * gallery_squared, 1e-30))
    return np.sqrt(2 - 2 * np.clip(cosine, -1, 1))
