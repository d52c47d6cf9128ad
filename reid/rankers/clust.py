"""CLUST: a set is its k-means centres. The base of AHISD, RNP, SRID and ISR."""

from collections.abc import Iterator

import numpy as np

from reid.metrics.pairwise import blocks, lengths
from reid.rankers.base import Ranker

MAX_ITERATIONS = 100
BLOCK_VALUES = 2**22
"""The size of the working arrays for one block of probe sets."""


class ClusterRanker(Ranker):
    """Keeps at most `clusters` vectors a set, which bounds the cost of comparing long tracks."""

    needs_projection = True
    clusters: int
    random_state: int | None

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        if self.clusters < 1:
            raise ValueError(f"clusters must be at least 1; got {self.clusters}.")
        if len(vectors) <= self.clusters:
            return vectors
        # A generator for each set keeps its centres independent of the other sets.
        random = np.random.default_rng(self.random_state)
        centres = _k_means(vectors, random.integers(self.clusters, size=len(vectors)))
        return centres.astype(np.result_type(vectors, np.float32))

    @property
    def pooling(self) -> str:
        return f"CLUST(clusters={self.clusters}, random_state={self.random_state})"


def _k_means(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Lloyd's algorithm from the given assignment. Clusters that fall empty are dropped."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    for _ in range(MAX_ITERATIONS):
        in_use, labels = np.unique(labels, return_inverse=True)
        members = labels == np.arange(len(in_use))[:, None]
        shares = members / members.sum(axis=1, keepdims=True)
        centres = shares @ centred
        nearest = np.argmax(centred @ centres.T - np.vecdot(centres, centres) / 2, axis=1)
        if np.array_equal(nearest, labels):
            break
        labels = nearest
    # Not centres + mean, whose rounding takes empty bins below zero, where χ² kernels refuse them.
    return shares @ vectors


def stack(sets: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the vectors as (n, k) doubles, and the row at which each set starts."""
    sizes = np.array([len(vectors) for vectors in sets])
    return np.concatenate(sets, dtype=np.float64), np.cumsum(sizes) - sizes


def pad(sets: list[np.ndarray]) -> np.ndarray:
    """The sets as one (sets, largest size, k) array of doubles, filled out with zero vectors."""
    padded = np.zeros((len(sets), max(map(len, sets)), sets[0].shape[1]))
    for rows, vectors in zip(padded, sets, strict=True):
        rows[: len(vectors)] = vectors
    return padded


def cross_products(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The (P, G, m, n) inner products of padded (P, m, k) and (G, n, k) sets."""
    length = probes.shape[-1]
    products = probes.reshape(-1, length) @ gallery.reshape(-1, length).T
    return products.reshape(*probes.shape[:2], *gallery.shape[:2]).swapaxes(1, 2)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors (..., k) to length 1, in place. Zero vectors stay zero."""
    vectors /= lengths(vectors)[..., None]
    return vectors


def runs(sets: list[np.ndarray], values_per_vector: int) -> Iterator[list[np.ndarray]]:
    """Runs of probe sets, as long as keeps the working arrays near `BLOCK_VALUES`."""
    values_per_set = values_per_vector * max(map(len, sets))
    return (sets[part] for part in blocks(len(sets), values_per_set, BLOCK_VALUES))
