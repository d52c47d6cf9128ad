"""SRID: Karanam, Li and Radke, "Sparse re-id: block sparsity for person re-identification",
CVPR Workshops 2015.

Each probe vector b is written as Gx + e over the whole gallery G, with few people in x and few
coordinates in the error e: min Σ_k ‖x_k‖₂ + ‖e‖₁, by alternating directions. The linear system is
the same for every probe, so it is factored once and all probe vectors advance together. The ℓ₁
term depends on the coordinates, which rules out a reduced basis.
"""

import numpy as np

from reid.rankers.base import Compare
from reid.rankers.clust import ClusterRanker, runs, stack

MULTIPLIER_STEP = 0.1


class SRID(ClusterRanker):
    """How much of the probe's vectors a person's share of the sparse code leaves unexplained.

    People compete for the code, so a distance depends on the rest of the gallery. The default of
    two `iterations` is the benchmark's; running to convergence is slower and no more accurate.

    >>> east, north = np.array([[2.0, 0.0]]), np.array([[0.0, 2.0]])
    >>> SRID().distances([north], [east, north]).argmin().item()
    1
    """

    def __init__(
        self, iterations: int = 2, clusters: int = 10, random_state: int | None = 0
    ) -> None:
        self.iterations = iterations
        self.clusters = clusters
        self.random_state = random_state

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        if self.iterations < 1:
            raise ValueError(f"iterations must be at least 1; got {self.iterations}.")
        dictionary = _Dictionary(gallery)
        distances = []
        for run in runs(probes, max(dictionary.vectors.shape)):
            vectors, starts = stack(run)
            distances.append(np.add.reduceat(self._residuals(vectors, dictionary), starts))
        return np.vstack(distances)

    def _residuals(self, probes: np.ndarray, dictionary: _Dictionary) -> np.ndarray:
        """‖b − G_k x_k − e‖ for each probe vector b and person k."""
        threshold = np.abs(probes).mean(axis=1, keepdims=True) / 2
        probe_products = probes @ dictionary.vectors.T
        # The multiplier v and the error-free probe b − e are also kept as products with G.
        clean_products = probe_products
        multiplier = np.zeros_like(probes)
        multiplier_products, sparse_code, code_multiplier = np.zeros((3, *probe_products.shape))
        for _ in range(self.iterations):
            target = sparse_code - code_multiplier + clean_products + multiplier_products
            code = dictionary.solve(target)
            rebuilt = code @ dictionary.vectors
            # Soft thresholding takes e = r − clip(r) from r = b − Gx + v.
            clean = probes - rebuilt
            clean += multiplier
            np.clip(clean, -threshold, threshold, out=clean)
            clean -= multiplier
            multiplier += MULTIPLIER_STEP * clean
            clean += rebuilt
            clean_products = clean @ dictionary.vectors.T
            multiplier_products += MULTIPLIER_STEP * (clean_products - (target - code))
            sparse_code = dictionary.shrink(code + code_multiplier, threshold)
            code_multiplier -= MULTIPLIER_STEP * (sparse_code - code)
        explained = dictionary.per_person(code * (2 * clean_products - dictionary.within(code)))
        return np.sqrt(np.maximum(np.vecdot(clean, clean)[:, None] - explained, 0))


class _Dictionary:
    """The gallery G, one vector a row, and the operations on codes x over it."""

    def __init__(self, sets: list[np.ndarray]) -> None:
        self.vectors, self.starts = stack(sets)
        self.sizes = [len(vectors) for vectors in sets]
        self.grams = [rows @ rows.T for rows in np.split(self.vectors, self.starts[1:])]
        self.wide = len(self.vectors) <= self.vectors.shape[1]
        short_side = self.vectors if self.wide else self.vectors.T
        system = short_side @ short_side.T
        # Beside huge values, an identity of 1 would be lost in rounding.
        system[np.diag_indices_from(system)] += max(1, 1e-14 * np.trace(system))
        self.inverse = np.linalg.inv(system)

    def solve(self, target: np.ndarray) -> np.ndarray:
        """(I + GᵀG)⁻¹ · target, by the Woodbury identity if there are many short vectors."""
        if self.wide:
            return target @ self.inverse
        return target - target @ self.vectors @ self.inverse @ self.vectors.T

    def per_person(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=1)

    def within(self, code: np.ndarray) -> np.ndarray:
        """G_kᵀG_k x_k, for all people k side by side."""
        parts = np.split(code, self.starts[1:], axis=1)
        return np.hstack([part @ gram for part, gram in zip(parts, self.grams, strict=True)])

    def shrink(self, code: np.ndarray, threshold: np.ndarray) -> np.ndarray:
        """Shorten each person's part of the code by `threshold`, or to nothing."""
        lengths = np.sqrt(self.per_person(code**2))
        kept = np.maximum(lengths - threshold, 0) / np.where(lengths > 0, lengths, 1)
        return code * np.repeat(kept, self.sizes, axis=1)
