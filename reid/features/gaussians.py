"""Fitting and merging Gaussians, and turning them into flat vectors.

The vector of a Gaussian (μ, Σ) is log P, with P = [[1, μᵀ], [μ, Σ + μμᵀ]] scaled to determinant 1.
GOG needs some 1,500 of these an image, so LANES of them are worked side by side. P is never
formed: its Cholesky factor is [[1, 0], [μ, chol Σ]], and rotating that factor's columns until
they are orthogonal (one-sided Jacobi) turns them into P's eigenvectors, each as long as the
root of its eigenvalue. The factor's condition number is only the root of P's, so float32 is enough.

A `gaussian` here is a lane array indexed [column, row] whose `size` is that of P. Column 0 holds
(1, μ) and the lower triangle of the rest holds Σ. `embed` needs a spare row and column to work in.
"""

from math import copysign, log, sqrt

import numpy as np

from reid.features.compiled import fast_kernel
from reid.features.lanes import LANES, LaneArray, in_lanes, splat, total

RIDGE = 0.001  # of the trace, added to the variances
MOST_SWEEPS = 30
SETTLED = 0.05  # convergence is quadratic, so a sweep that meets no larger cosine is the last
BLOCK = 3  # columns that pass over the others together, few enough to stay in the fastest cache
TINY = 1e-30  # makes the rotation of two equal, orthogonal columns the identity


@fast_kernel
def fit_gaussian(
    samples: LaneArray,
    weights: LaneArray,
    count: int,
    size: int,
    unbiased: bool,
    gaussian: LaneArray,
) -> None:
    """Fit `count` samples [sample, coordinate] of `size` − 1 coordinates, overwriting them.

    The covariance's divisor is the sum of the `weights` [sample, 0], less one if `unbiased`.
    """
    mass = splat(0)
    for sample in range(count):
        mass += weights[sample, 0]
    for axis in range(size - 1):
        moment = splat(0)
        for sample in range(count):
            moment += weights[sample, 0] * samples[sample, axis]
        gaussian[0, axis + 1] = moment / mass
    gain = 1 / (mass - 1 if unbiased else mass)
    for sample in range(count):
        scale = sqrt(weights[sample, 0] * gain)
        for axis in range(size - 1):
            samples[sample, axis] = (samples[sample, axis] - gaussian[0, axis + 1]) * scale
    for column in range(size - 1):
        for row in range(column, size - 1):
            product = splat(0)
            for sample in range(count):
                product += samples[sample, column] * samples[sample, row]
            gaussian[column + 1, row + 1] = product


def row_shares(tops: np.ndarray, height: int, rows: int) -> np.ndarray:
    """Each row's share in the strips that start at `tops`: (strips, rows // LANES, LANES)."""
    offsets = np.arange(rows) - tops[:, None]
    shares = ((offsets >= 0) & (offsets < height)) / height
    return shares.astype(np.float32).reshape(len(tops), -1, LANES)


@fast_kernel
def pool_rows(rows: np.ndarray, shares: np.ndarray, strips: np.ndarray) -> None:
    """Merge the Gaussians of rows [group, column, row, lane] into zeroed [strip, column, row]."""
    groups, size = rows.shape[:2]
    gaussians = in_lanes(rows)
    for strip in range(len(strips)):
        share, pooled = in_lanes(shares[strip]), strips[strip]
        for axis in range(1, size):
            for group in range(groups):
                pooled[0, axis] += total(share[group, 0] * gaussians[group, 0, axis])
        for column in range(1, size):
            for row in range(column, size):
                covariance = splat(0)
                for group in range(groups):
                    between = gaussians[group, 0, column] - pooled[0, column]
                    between *= gaussians[group, 0, row] - pooled[0, row]
                    covariance += share[group, 0] * (gaussians[group, column, row] + between)
                pooled[column, row] = total(covariance)


@fast_kernel
def embed(
    gaussian: LaneArray, size: int, least_trace: float, vectors: LaneArray, slot: int
) -> None:
    """Write the lower triangle of log P, row by row, to `vectors[slot]`; `gaussian` is spent.

    Entries off the diagonal are scaled by √2, so that lengths agree with the Frobenius norm.
    """
    _factorise(gaussian, size, least_trace)
    for _ in range(MOST_SWEEPS):
        if _sweep(gaussian, size):
            break
    # log P is the sum over the columns g of g·gᵀ·(ln λ − mean ln λ)/λ, where λ = gᵀg.
    spare, mean_log = size, splat(0)
    for column in range(size):
        eigenvalue = splat(0)
        for row in range(size):
            eigenvalue += gaussian[column, row] * gaussian[column, row]
        gaussian[spare, column], gaussian[column, spare] = eigenvalue, log(eigenvalue)
        mean_log += gaussian[column, spare] / size
    for column in range(size):
        gaussian[spare, column] = (gaussian[column, spare] - mean_log) / gaussian[spare, column]
    for row in range(size):
        for column in range(size):
            gaussian[column, spare] = gaussian[spare, column] * gaussian[column, row]
        for other in range(row + 1):
            entry = splat(0)
            for column in range(size):
                entry += gaussian[column, spare] * gaussian[column, other]
            vectors[slot, row * (row + 1) // 2 + other] = entry * sqrt(1.0 if other == row else 2.0)


@fast_kernel
def _factorise(gaussian: LaneArray, size: int, least_trace: float) -> None:
    """Regularise Σ and replace it by its Cholesky factor."""
    trace = splat(0)
    for axis in range(1, size):
        trace += gaussian[axis, axis]
    ridge = RIDGE * max(trace, least_trace)
    gaussian[0, 0] = 1
    for column in range(1, size):
        gaussian[column, column] += ridge
        for row in range(column):
            gaussian[column, row] = 0
        for earlier in range(1, column):
            factor = gaussian[earlier, column]
            for row in range(column, size):
                gaussian[column, row] -= factor * gaussian[earlier, row]
        scale = 1 / sqrt(gaussian[column, column])
        for row in range(column, size):
            gaussian[column, row] *= scale


@fast_kernel
def _sweep(columns: LaneArray, size: int) -> bool:
    """Make each pair of columns orthogonal in turn; return whether all nearly were already."""
    spare, excess = size, splat(0)
    for first in range(0, size - 1, BLOCK):
        # Pairs with one sum of indices share no column, so the processor overlaps their work.
        for index_sum in range(2 * first + 1, first + BLOCK + size - 1):
            lefts = range(
                max(first, index_sum - size + 1), min(first + BLOCK, (index_sum + 1) // 2)
            )
            for left in lefts:
                right = index_sum - left
                left_square, right_square, product = splat(0), splat(0), splat(0)
                for row in range(size):
                    left_square += columns[left, row] * columns[left, row]
                    right_square += columns[right, row] * columns[right, row]
                    product += columns[left, row] * columns[right, row]
                excess = max(excess, product * product - SETTLED**2 * left_square * right_square)
                gap = (right_square - left_square) * 0.5
                adjacent = gap + copysign(sqrt(gap * gap + product * product + TINY), gap)
                scale = 1 / sqrt(adjacent * adjacent + product * product)
                columns[spare, left], columns[left, spare] = adjacent * scale, product * scale
            for left in lefts:
                right, cosine, sine = index_sum - left, columns[spare, left], columns[left, spare]
                for row in range(size):
                    one, other = columns[left, row], columns[right, row]
                    columns[left, row] = cosine * one - sine * other
                    columns[right, row] = sine * one + cosine * other
    return total(excess) == 0
