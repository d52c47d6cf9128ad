"""Products and distances between the rows of two matrices, in float64 and in bounded memory."""

from collections.abc import Callable, Iterator

import numpy as np

BLOCK_ELEMENTS = 1 << 24  # 128 MB of float64


def blocks(count: int, width: int, elements: int = BLOCK_ELEMENTS) -> Iterator[slice]:
    """Cut `count` items of `width` numbers each into slices of about `elements` numbers."""
    step = max(1, elements // max(1, width))
    return (slice(start, start + step) for start in range(0, count, step))


def in_blocks(
    measure: Callable[[np.ndarray, np.ndarray], np.ndarray], A: np.ndarray, B: np.ndarray
) -> np.ndarray:
    """`measure(A, B)`, one tile at a time, in the floating-point type of the arguments."""
    result = np.empty((len(A), len(B)), np.result_type(A, B))
    for rows in blocks(len(A), max(A.shape[1], 4096)):
        for columns in blocks(len(B), max(A[rows].shape)):
            result[rows, columns] = measure(A[rows], B[columns])
    return result


def products(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A·Bᵀ in float64; half the work when A is B."""
    first = A.astype(np.float64, copy=False)
    if A is B:
        return first @ first.T
    result = np.empty((len(A), len(B)))
    for columns in blocks(len(B), B.shape[1]):
        np.matmul(first, B[columns].T.astype(np.float64, copy=False), out=result[:, columns])
    return result


def squared_norms(A: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", A, A, dtype=np.float64)


def products_to_squared_distances(
    matrix: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray
) -> np.ndarray:
    """Turn inner products into squared distances in place, given the squared norms."""
    matrix *= -2
    matrix += row_norms[:, None]
    matrix += column_norms
    return np.maximum(matrix, 0, out=matrix)


def origin_within(A: np.ndarray) -> np.ndarray:
    """A finite point in the data. From there, a large shared offset cannot cancel the digits."""
    return np.where(np.isfinite(A[0]), A[0], 0)


def euclidean(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    origin = origin_within(A).astype(np.float64)
    A, B = A - origin, B - origin
    squared = products_to_squared_distances(A @ B.T, squared_norms(A), squared_norms(B))
    return np.sqrt(squared, out=squared)


def lengths(A: np.ndarray) -> np.ndarray:
    """The length of each row; 1 for a zero row, so that dividing by it is safe."""
    result = np.sqrt(np.vecdot(A, A))
    result[result == 0] = 1
    return result


def cosine(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """One minus the cosine. It stays in the arguments' type, since live search waits for it."""
    return np.clip(1 - (A @ B.T) / lengths(A)[:, None] / lengths(B), 0, 2)
