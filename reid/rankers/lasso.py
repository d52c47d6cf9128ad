"""The non-negative lasso on a Gram matrix, by the active-set method of Lawson and Hanson.

Frames of one track are nearly parallel, where coordinate descent takes thousands of sweeps. The
active set is exact after about as many steps as the code has non-zero entries.
"""

import numpy as np
from numba import njit

TOLERANCE = 1e-9
RIDGE = 1e-10
"""Keeps the Cholesky factor defined when an active vector depends on the others."""


def non_negative_lasso(gram: np.ndarray, gains: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For each row g of (m, n) `gains`, the α ≥ 0 that minimises ½αᵀ·gram·α − gᵀα.

    With gram = GᵀG and g = Gᵀb − λw, that is ½‖b − Gα‖² + λΣwα. The search begins at the
    non-negative (m, n) `start`, and is shorter the closer that is.
    """
    codes = start.copy()
    factor = np.empty(gram.shape)  # only the corner in use is ever touched
    for gain, code in zip(gains, codes, strict=True):
        _solve(gram, gain, code, factor)
    return codes


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(gram: np.ndarray, gain: np.ndarray, code: np.ndarray, factor: np.ndarray) -> None:
    count = len(gain)
    active = np.empty(count, np.int64)
    forward, optimum, slope = np.empty(count), np.empty(count), np.empty(count)
    size = factored = 0
    for index in range(count):
        if code[index] > 0:
            active[size] = index
            size += 1

    for _ in range(10 * count):
        _optimise_active(gram, gain, active[:size], factored, factor, forward, optimum)
        factored = size

        # Walk towards that optimum until a coefficient reaches zero, and drop that one.
        step, blocking = 1.0, -1
        for at in range(size):
            now = code[active[at]]
            if optimum[at] < 0 and now < step * (now - optimum[at]):
                step, blocking = now / (now - optimum[at]), at
        for at in range(size):
            now = code[active[at]]
            code[active[at]] = max(now + step * (optimum[at] - now), 0.0)
        if blocking >= 0:
            code[active[blocking]] = 0.0
            size, factored = size - 1, blocking
            for at in range(blocking, size):
                active[at] = active[at + 1]
            continue

        entering = _steepest(gram, gain, code, active[:size], slope)
        if slope[entering] <= TOLERANCE:
            return
        active[size] = entering
        size += 1


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _optimise_active(
    gram: np.ndarray,
    gain: np.ndarray,
    active: np.ndarray,
    factored: int,
    factor: np.ndarray,
    forward: np.ndarray,
    optimum: np.ndarray,
) -> None:
    """The unconstrained optimum on the active set, whose first `factored` rows are up to date."""
    for row in range(factored, len(active)):
        lower = factor[row]
        for column in range(row + 1):
            value = gram[active[row], active[column]]
            earlier = factor[column]
            for at in range(column):
                value -= lower[at] * earlier[at]
            if column < row:
                lower[column] = value / earlier[column]
            else:
                lower[row] = np.sqrt(max(value, 0.0) + RIDGE)
        value = gain[active[row]]
        for at in range(row):
            value -= lower[at] * forward[at]
        forward[row] = value / lower[row]

    for row in range(len(active)):
        optimum[row] = forward[row]
    for row in range(len(active) - 1, -1, -1):
        lower = factor[row]
        optimum[row] = value = optimum[row] / lower[row]
        for at in range(row):
            optimum[at] -= lower[at] * value


@njit(cache=True, nogil=True, fastmath=True)
def _steepest(
    gram: np.ndarray, gain: np.ndarray, code: np.ndarray, active: np.ndarray, slope: np.ndarray
) -> int:
    """The inactive coefficient that lowers the objective fastest; `slope` gets all the rates."""
    for index in range(len(gain)):
        slope[index] = gain[index]
    for member in active:
        products, weight = gram[member], code[member]
        for index in range(len(gain)):
            slope[index] -= weight * products[index]
    for member in active:
        slope[member] = 0.0
    best = 0
    for index in range(len(gain)):
        if slope[index] > slope[best]:
            best = index
    return best
