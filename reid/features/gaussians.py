"""Gaussians as flat vectors, by the log-Euclidean embedding of Lovrić et al. (2000).

A Gaussian (μ, Σ) becomes the logarithm of P = [[1, μᵀ], [μ, Σ + μμᵀ]], scaled to determinant 1.
GOG needs some 1,500 of these an image, so LANES of them are worked side by side. P is never
formed: its Cholesky factor is [[1, 0], [μ, chol Σ]], and rotating that factor's columns until
they are orthogonal (one-sided Jacobi) turns them into P's eigenvectors, each as long as the
root of its eigenvalue. The factor's condition number is only the root of P's, so float32 is enough.

A `gaussian` here is a lane array of side d + 1 indexed [column, row]: column 0 holds (1, μ), and
the lower triangle of the rest holds Σ.
"""

from math import copysign, log, sqrt

from reid.features.compiled import fast_kernel
from reid.features.lanes import LANES, LaneArray, Lanes, splat, total

RIDGE = 0.001  # of the trace, added to the variances
MOST_SWEEPS = 30
TINY = 1e-30
SETTLED = 0.03  # convergence is quadratic, so a sweep that meets no larger cosine is the last


@fast_kernel
def fit_gaussian(
    samples: LaneArray, weights: LaneArray, count: int, size: int, gain: Lanes, gaussian: LaneArray
) -> None:
    """Fit `count` samples [sample, coordinate] of `size` − 1 coordinates, overwriting them.

    `weights` [sample, 0] sum to 1, and the covariance is multiplied by `gain`.
    """
    for axis in range(size - 1):
        mean = splat(0)
        for sample in range(count):
            mean += weights[sample, 0] * samples[sample, axis]
        gaussian[0, axis + 1] = mean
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


@fast_kernel
def embed(
    gaussian: LaneArray, size: int, least_trace: float, vectors: LaneArray, slot: int
) -> None:
    """Write the lower triangle of log P, row by row, to `vectors[slot]`; `gaussian` is spent.

    Entries off the diagonal are scaled by √2, so that lengths agree with the Frobenius norm.
    """
    _factorise(gaussian, size, least_trace)
    for _ in range(MOST_SWEEPS):
        if _sweep(gaussian, size) < SETTLED**2:
            break
    mean_log = splat(0)
    for column in range(size):
        eigenvalue = splat(0)
        for row in range(size):
            eigenvalue += gaussian[column, row] * gaussian[column, row]
        gaussian[size, column] = eigenvalue
        gaussian[column, size] = log(eigenvalue)
        mean_log += gaussian[column, size] / size
    for column in range(size):
        gaussian[size, column] = (gaussian[column, size] - mean_log) / gaussian[size, column]
    entry = 0
    for row in range(size):
        for column in range(size):
            gaussian[column, size] = gaussian[size, column] * gaussian[column, row]
        for other in range(row + 1):
            value = splat(0)
            for column in range(size):
                value += gaussian[column, size] * gaussian[column, other]
            vectors[slot, entry] = value * (1.0 if other == row else sqrt(2.0))
            entry += 1


@fast_kernel
def _factorise(gaussian: LaneArray, size: int, least_trace: float) -> None:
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
def _sweep(columns: LaneArray, size: int) -> float:
    """Make each pair of columns orthogonal in turn; return how far from it they were."""
    worst = splat(0)
    # Pairs with one sum of indices share no column, so the processor overlaps their work.
    for index_sum in range(1, 2 * size - 2):
        for left in range(max(0, index_sum - size + 1), (index_sum + 1) // 2):
            right = index_sum - left
            left_square, right_square, product = splat(0), splat(0), splat(0)
            for row in range(size):
                left_square += columns[left, row] * columns[left, row]
                right_square += columns[right, row] * columns[right, row]
                product += columns[left, row] * columns[right, row]
            worst = max(worst, product * product / (left_square * right_square))
            gap = (right_square - left_square) * 0.5
            tangent = product / (gap + copysign(sqrt(gap * gap + product * product + TINY), gap))
            cosine = 1 / sqrt(1 + tangent * tangent)
            sine = cosine * tangent
            for row in range(size):
                one, other = columns[left, row], columns[right, row]
                columns[left, row] = cosine * one - sine * other
                columns[right, row] = sine * one + cosine * other
    return total(worst) / LANES
