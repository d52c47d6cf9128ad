"""Absolute differences |x − z| of many pairs, used as a matrix that is never stored.

PRDC and RankSVM weigh each coordinate of |x − z|, so no change of basis shrinks their problem, and
RankSVM's matrix for VIPeR would fill gigabytes. Recomputing it from a narrow band of the vectors,
which stays in the cache, is also faster than reading it from memory.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from reid.metrics.pairwise import blocks, origin_within

BAND = 256


class AbsoluteDifferences:
    """The matrix E (pairs, d) whose rows are |x − z|, in float32."""

    def __init__(self, vectors: np.ndarray, pairs: np.ndarray) -> None:
        self.shape = len(pairs), vectors.shape[1]
        self._bands = _in_bands(vectors - vectors[0])
        self._pairs = np.ascontiguousarray(pairs, np.uint32)

    def dot(self, weights: np.ndarray) -> np.ndarray:
        """E·weights, (pairs,)."""
        result = np.zeros(len(self._pairs))
        _dot(self._bands, self._pairs, _in_bands(weights[None])[:, 0], result)
        return result

    def weighted_sum(self, weights: np.ndarray) -> np.ndarray:
        """weights·E, (d,). Pairs of weight zero cost nothing."""
        scale = np.abs(weights).max()
        used = np.flatnonzero(np.abs(weights) > 1e-9 * scale)
        result = np.zeros((len(self._bands), BAND))
        _weighted_sum(
            self._bands, self._pairs[used], (weights[used] / scale).astype(np.float32), result
        )
        return scale * result.ravel()[: self.shape[1]]


def _in_bands(vectors: np.ndarray) -> np.ndarray:
    """Vectors (n, d) as (bands, n, BAND), padded with zeros and aligned with the cache's lines."""
    count, length = vectors.shape
    size = -(-length // BAND) * count * BAND
    memory = np.zeros(size + 16, np.float32)
    bands = memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(-1, count, BAND)
    whole = length // BAND
    bands[:whole] = vectors[:, : whole * BAND].reshape(count, whole, BAND).swapaxes(0, 1)
    bands[whole:, :, : length % BAND] = vectors[:, whole * BAND :]
    return bands


@njit(cache=True, nogil=True, fastmath=True)
def _dot(bands: np.ndarray, pairs: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    for band in range(len(bands)):
        for pair in range(len(pairs)):
            i, j = pairs[pair, 0], pairs[pair, 1]
            total = np.float32(0)
            for k in range(BAND):
                total += weights[band, k] * abs(bands[band, i, k] - bands[band, j, k])
            result[pair] += total


@njit(cache=True, nogil=True, fastmath=True)
def _weighted_sum(
    bands: np.ndarray, pairs: np.ndarray, weights: np.ndarray, result: np.ndarray
) -> None:
    total = np.zeros(BAND, np.float32)
    for band in range(len(bands)):
        # Short runs in float32, added up in float64, keep both the speed and the digits.
        for start in range(0, len(pairs), 512):
            for pair in range(start, min(start + 512, len(pairs))):
                i, j, weight = pairs[pair, 0], pairs[pair, 1], weights[pair]
                for k in range(BAND):
                    total[k] += weight * abs(bands[band, i, k] - bands[band, j, k])
            for k in range(BAND):
                result[band, k] += total[k]
                total[k] = 0


def score_all_pairs(
    A: np.ndarray, B: np.ndarray, weights: np.ndarray, score: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """score(|a − b|·weights) for every row a of A and b of B; the weights are (d, k)."""
    origin = origin_within(A)
    A, B = (A - origin).astype(np.float32), (B - origin).astype(np.float32)
    weights = weights.astype(np.float32)
    result = np.empty((len(A), len(B)))
    for columns in blocks(len(B), B.shape[1], 1 << 19):
        differences = np.empty_like(B[columns])
        for row, a in enumerate(A):
            np.abs(np.subtract(B[columns], a, out=differences), out=differences)
            result[row, columns] = score(differences @ weights)
    return result
