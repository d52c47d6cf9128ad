"""The subspace in which the training vectors differ.

n vectors differ in fewer than n directions, however long they are. Scatter matrices vanish outside
those, so learners work on coordinates (n, rank) and lift the answer back, exactly.
"""

import numpy as np

from reid.metrics.pairwise import blocks, squared_norms


def double_centre(matrix: np.ndarray) -> np.ndarray:
    """Turn inner products into those of the centred vectors, in place."""
    matrix -= matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1, keepdims=True)
    return matrix


def nothing_to_learn(count: int) -> ValueError:
    return ValueError(
        f"All {count} training vectors are the same, so there is nothing to learn; "
        "check the images and the feature."
    )


class Span:
    """An orthonormal basis of the centred vectors (n, d), by falling variance.

    Attributes:
        coordinates: The centred vectors in that basis, (n, rank).
    """

    def __init__(self, values: np.ndarray, gram: np.ndarray | None = None) -> None:
        """`gram` (n, n), which is overwritten, is the cheaper route when n < d."""
        self._values = values
        self._is_dual = gram is not None
        if gram is None:
            centred = values - values.mean(axis=0, dtype=np.float64)
            eigenvalues, vectors = np.linalg.eigh(centred.T @ centred)
            magnitude = max(eigenvalues[-1], 1e-12 * squared_norms(values).max())
        else:
            longest = gram.diagonal().max()
            eigenvalues, vectors = np.linalg.eigh(double_centre(gram))
            magnitude = max(eigenvalues[-1], longest)
        kept = np.flatnonzero(eigenvalues > 4 * len(values) * np.finfo(float).eps * magnitude)[::-1]
        if len(kept) == 0:
            raise nothing_to_learn(len(values))
        vectors, spread = vectors[:, kept], np.sqrt(eigenvalues[kept])
        if self._is_dual:
            self.coordinates = vectors * spread
            self._weights = (vectors - vectors.mean(axis=0)) / spread
        else:
            self.coordinates = centred @ vectors
            self._weights = vectors

    def lift(self, directions: np.ndarray) -> np.ndarray:
        """Directions (rank, k) in this basis, as directions (d, k) of the feature space."""
        weights = self._weights @ directions
        if not self._is_dual:
            return weights
        count, length = self._values.shape
        lifted = np.empty((length, weights.shape[1]))
        for part in blocks(length, count, 1 << 20):
            np.matmul(self._values[:, part].astype(np.float64).T, weights, out=lifted[part])
        return lifted
