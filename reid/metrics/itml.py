"""Information-theoretic metric learning.

Davis, Kulis, Jain, Sra and Dhillon, "Information-Theoretic Metric Learning", ICML 2007.

Each pair in turn changes M by a matrix of rank one. Within a block, those changes depend only on
the block's small matrix of inner products under M, so they are found there and reach M in one
matrix product. The result is that of the plain method.
"""

import numpy as np
from numba import njit

from reid.metrics.base import FullSpaceMetric
from reid.metrics.labels import Labels
from reid.metrics.pairwise import blocks, squared_norms
from reid.metrics.samples import Samples

BLOCK_PAIRS = 64
PAIRS_FOR_BOUNDS = 100


class ITML(FullSpaceMetric):
    """The M nearest to I, in LogDet divergence, that holds matching pairs near and others far.

    Args:
        strictness: The price of breaking a pair's bound (γ).
        negative_ratio: Negative pairs drawn for each positive one.
        max_updates: No sweep over the pairs starts after this many pairs have been visited.
        tolerance: It stops when a sweep changes the dual values by less than this fraction.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> ITML().fit(X, np.arange(20) // 2).transform(X).shape
    (20, 50)
    """

    closed_form = False

    def __init__(
        self,
        strictness: float = 1.0,
        negative_ratio: int = 10,
        max_updates: int = 100_000,
        tolerance: float = 0.01,
        random_state: int | None = 0,
    ) -> None:
        self.strictness = strictness
        self.negative_ratio = negative_ratio
        self.max_updates = max_updates
        self.tolerance = tolerance
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors, random = samples.span.coordinates, np.random.default_rng(self.random_state)
        positives, negatives = labels.sample_pairs(self.negative_ratio, random)
        bounds = distance_bounds(vectors, random)
        # The optimum does not depend on the order, but a large set gets only a sweep or two, and
        # with all the negatives last they would undo the positives.
        order = random.permutation(len(positives) + len(negatives))
        pairs = np.concatenate([positives, negatives])[order]
        matrix = self.solve(vectors, pairs, order < len(positives), bounds)
        self._set_matrix(samples, matrix, 1.0)

    def solve(
        self,
        vectors: np.ndarray,
        pairs: np.ndarray,
        matching: np.ndarray,
        bounds: tuple[float, float],
    ) -> np.ndarray:
        """M for pairs of rows, given which match and the squared distances (near, far) wanted."""
        signs, inverse_targets = np.where(matching, 1.0, -1.0), 1 / np.where(matching, *bounds)
        matrix, duals = np.eye(vectors.shape[1]), np.zeros(len(pairs))
        for _ in range(self.max_updates // len(pairs) + 1):
            before = duals.copy()
            for block in blocks(len(pairs), 1, BLOCK_PAIRS):
                differences = vectors[pairs[block, 0]] - vectors[pairs[block, 1]]
                images = differences @ matrix
                mixing, weights = _project_in_turn(
                    images @ differences.T,
                    signs[block],
                    duals[block],
                    inverse_targets[block],
                    float(self.strictness),
                    1e-14 * bounds[1],
                )
                changes = mixing[weights != 0] @ images
                matrix += (changes.T * weights[weights != 0]) @ changes
            size = np.linalg.norm(duals) + np.linalg.norm(before)
            if np.abs(duals - before).sum() <= self.tolerance * size:
                break
        return matrix


def distance_bounds(vectors: np.ndarray, random: np.random.Generator) -> tuple[float, float]:
    """The points at 4.5 % and 94.5 % of the range of some random pairs' squared distances."""
    count = len(vectors)
    first = random.integers(count, size=PAIRS_FOR_BOUNDS)
    second = (first + random.integers(1, count, size=PAIRS_FOR_BOUNDS)) % count
    squared = squared_norms(vectors[first] - vectors[second])
    largest = max(squared.max(), squared_norms(vectors).mean())
    near, far = np.interp([0.045, 0.945], [0, 1], [squared.min(), largest])
    return near, far


@njit(cache=True, nogil=True, error_model="numpy")
def _project_in_turn(
    inner: np.ndarray,
    signs: np.ndarray,
    duals: np.ndarray,
    inverse_targets: np.ndarray,
    strictness: float,
    negligible: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Pair k adds weights[k]·uuᵀ to M, where u mixes the block's first vectors Mδ by mixing[k]."""
    size = len(inner)
    mixing, weights = np.zeros((size, size)), np.zeros(size)
    for k in range(size):
        mixing[k, k] = 1
        squared, sign = inner[k, k], signs[k]
        if squared <= negligible:
            continue
        wanted = sign * strictness / (strictness + 1) * (1 / squared - inverse_targets[k])
        step = min(duals[k], wanted)
        if step == 0:
            continue
        duals[k] -= step
        inverse_targets[k] += sign * step / strictness
        weights[k] = sign * step / (1 - sign * step * squared)
        for later in range(k + 1, size):
            share = weights[k] * inner[k, later]
            for column in range(size):
                inner[later, column] += share * inner[k, column]
                mixing[later, column] += share * mixing[k, column]
    return mixing, weights
