"""The χ² distance between histograms, from which both χ² kernels follow."""

import numpy as np
from numba import njit

from reid.metrics.pairwise import blocks

EPSILON = 1e-10
TILE_ROWS, TILE_COLUMNS = 32, 1024  # 256 kB, which stays in the second-level cache


def chi2_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Σ (a − b)²/(a + b + ε) for every two rows; half the work when A is B."""
    result = np.zeros((len(A), len(B)))
    for columns in blocks(A.shape[1], 1, TILE_COLUMNS):
        first = _padded(A[:, columns])
        second = first if A is B else _padded(B[:, columns])
        _accumulate(first, second, A is B, result)
    if A is B:
        result += result.T
    return result


def _padded(values: np.ndarray) -> np.ndarray:
    """The rows as (n, 4, length/4) in float64, each holding half of ε."""
    count, length = values.shape
    padded = np.full((count, length + -length % 4), EPSILON / 2)
    padded[:, :length] += values
    return padded.reshape(count, 4, padded.shape[1] // 4)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _accumulate(A: np.ndarray, B: np.ndarray, below_diagonal: bool, result: np.ndarray) -> None:
    for start in range(0, len(B), TILE_ROWS):
        for i in range(start if below_diagonal else 0, len(A)):
            for j in range(start, min(start + TILE_ROWS, i if below_diagonal else len(B))):
                total = 0.0
                for k in range(A.shape[2]):
                    # Division is the slow step, so four fractions share one.
                    s0, d0 = A[i, 0, k] + B[j, 0, k], A[i, 0, k] - B[j, 0, k]
                    s1, d1 = A[i, 1, k] + B[j, 1, k], A[i, 1, k] - B[j, 1, k]
                    s2, d2 = A[i, 2, k] + B[j, 2, k], A[i, 2, k] - B[j, 2, k]
                    s3, d3 = A[i, 3, k] + B[j, 3, k], A[i, 3, k] - B[j, 3, k]
                    left, right = s0 * s1, s2 * s3
                    total += (
                        (d0 * d0 * s1 + d1 * d1 * s0) * right + (d2 * d2 * s3 + d3 * d3 * s2) * left
                    ) / (left * right)
                result[i, j] += total
