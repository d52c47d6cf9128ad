"""Scatter matrices, and the directions along which one outweighs another."""

import numpy as np
from scipy import linalg, sparse


def group_means(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean vector of each group, for groups numbered from 0 without gaps."""
    weights = 1 / np.bincount(groups)[groups]
    return sparse.csr_array((weights, (groups, np.arange(len(groups))))) @ vectors


def total_scatter(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    return centred.T @ centred


def within_scatter(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The scatter of the vectors about the means of their groups."""
    centred = vectors - group_means(vectors, groups)[groups]
    return centred.T @ centred


def group_pair_scatter(vectors: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, int]:
    """Σ δδᵀ over every two vectors of one group, and the number of such pairs, with none listed."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    centred = (vectors - group_means(vectors, groups)[groups]) * np.sqrt(sizes)[groups, None]
    return centred.T @ centred, int(sizes @ (sizes - 1)) // 2


def incidence(pairs: np.ndarray, count: int) -> sparse.csr_array:
    """The matrix (pairs, count) that turns vectors into the differences of the pairs."""
    signs = np.tile([1.0, -1.0], len(pairs))
    starts = np.arange(0, pairs.size + 1, 2)
    return sparse.csr_array((signs, pairs.flatten(), starts), shape=(len(pairs), count))


def pair_scatter(vectors: np.ndarray, pairs: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """Σ weight·δδᵀ over the listed pairs, by way of the graph's Laplacian."""
    differences = incidence(pairs, len(vectors))
    laplacian = (differences.T * weights) @ differences
    return vectors.T @ (laplacian @ vectors)


def add_ridge(scatter: np.ndarray, ridge: float, vectors: np.ndarray) -> None:
    """Add ridge·I in place; more where the vectors are so long that rounding would swallow it."""
    floor = 1e-12 * max(np.trace(scatter), vectors.var(axis=0).sum())
    scatter[np.diag_indices_from(scatter)] += max(ridge, floor)


def shrink(scatter: np.ndarray, amount: float, vectors: np.ndarray) -> float:
    """Move the scatter of `vectors` towards a multiple of I, in place; return that ridge.

    The multiple is the trace over the number of vectors, not over their length.
    """
    if not 0 < amount <= 1:
        raise ValueError(f"The shrinkage is {amount}; give a value above 0 and at most 1.")
    # The floor keeps the matrix invertible when each person's vectors are identical.
    ridge = amount * max(np.trace(scatter) / len(vectors), 1e-8 * vectors.var(axis=0).sum())
    scatter *= 1 - amount
    scatter[np.diag_indices_from(scatter)] += ridge
    return float(ridge)


def leading_directions(
    between: np.ndarray, within: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest λ of between·v = λ·within·v, and their v as columns with vᵀ·within·v = 1.

    Both matrices are overwritten.
    """
    size = len(between)
    ratios, directions = linalg.eigh(
        between.T,
        within.T,
        subset_by_index=(max(0, size - count), size - 1),
        overwrite_a=True,
        overwrite_b=True,
    )
    return ratios[::-1], directions[:, ::-1]
