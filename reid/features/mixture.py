"""A Gaussian mixture with diagonal covariances, and Fisher vectors under it.

A step of EM and a Fisher vector need the same three sums, so both come from one kernel.
"""

from math import log
from typing import NamedTuple

import numpy as np

from reid.features.compiled import fast_kernel
from reid.features.lanes import LANES, Lanes, aligned_zeros, in_lanes, splat, total

MOST_ITERATIONS = 100
TOLERANCE = 1e-5  # relative change in log-likelihood at which EM stops
LEAST_VARIANCE = LEAST_WEIGHT = 1e-6
GROUPS_PER_BLOCK = 16  # of LANES points; a block's posteriors stay in the fastest cache


class Mixture(NamedTuple):
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    variances: np.ndarray  # (components, dimensions)


def fit_mixture(points: np.ndarray, components: int, generator: np.random.Generator) -> Mixture:
    """Fit (dimensions, count) points by one run of EM, from random points as means."""
    count = points.shape[1]
    variances = np.maximum(points.var(axis=1, dtype=float), LEAST_VARIANCE)
    mixture = Mixture(
        np.full(components, 1 / components),
        points.T[generator.choice(count, components, replace=False)].astype(float),
        np.tile(variances, (components, 1)),
    )
    groups, previous = _grouped(points), -np.inf
    for _ in range(MOST_ITERATIONS):
        mass, first, second, likelihood = _sums(groups, mixture)
        if abs(likelihood - previous) <= TOLERANCE * abs(likelihood):
            break
        shift, previous = first / mass, likelihood
        mixture = Mixture(
            np.maximum(mass[:, 0] / count, LEAST_WEIGHT),
            mixture.means + shift,
            np.maximum(second / mass - shift**2, LEAST_VARIANCE),
        )
    return mixture


def fisher_vector(points: np.ndarray, mixture: Mixture) -> np.ndarray:
    """How (dimensions, count) points pull on the means and spreads: (2, components, dimensions)."""
    mass, first, second, _ = _sums(_grouped(points), mixture)
    pulls = (first / np.sqrt(mixture.variances), (second / mixture.variances - mass) / np.sqrt(2))
    return np.stack(pulls) / (points.shape[1] * np.sqrt(mixture.weights)[:, None])


def _grouped(points: np.ndarray) -> np.ndarray:
    """Shape (groups, dimensions + 1, LANES); the extra row is 1 for points and 0 for padding."""
    dimensions, count = points.shape
    padded = np.zeros((dimensions + 1, count + -count % LANES), np.float32)
    padded[:-1, :count], padded[-1, :count] = points, 1
    groups = aligned_zeros(padded.shape[1] // LANES, dimensions + 1)
    groups[:] = padded.reshape(dimensions + 1, -1, LANES).swapaxes(0, 1)
    return groups


def _sums(groups: np.ndarray, mixture: Mixture) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Σq, Σq(x − μ) and Σq(x − μ)² over the points, q being posteriors; and the log-likelihood."""
    peaks = np.log(mixture.weights) - 0.5 * np.log(2 * np.pi * mixture.variances).sum(axis=1)
    terms = (peaks, mixture.means, 0.5 / mixture.variances)
    return _accumulate(groups, *(term.astype(np.float32) for term in terms))


@fast_kernel
def _accumulate(
    groups: np.ndarray, log_peaks: np.ndarray, means: np.ndarray, sharpness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    components, dimensions = means.shape
    points = in_lanes(groups)
    posteriors = in_lanes(aligned_zeros(components, np.int64(GROUPS_PER_BLOCK)))
    mass, first, second = np.zeros((components, 1)), np.zeros(means.shape), np.zeros(means.shape)
    likelihood = 0.0
    for start in range(0, len(groups), GROUPS_PER_BLOCK):
        block = range(min(GROUPS_PER_BLOCK, len(groups) - start))
        for group in block:
            highest = splat(-1e30)
            for k in range(components):
                score = splat(log_peaks[k])
                for axis in range(dimensions):
                    offset = points[start + group, axis] - means[k, axis]
                    score -= offset * offset * sharpness[k, axis]
                posteriors[k, group] = score
                highest = max(highest, score)
            density = splat(0)
            for k in range(components):
                posteriors[k, group] = _decay(posteriors[k, group] - highest)
                density += posteriors[k, group]
            present = points[start + group, dimensions]
            likelihood += total(present * (highest + log(density)))
            for k in range(components):
                posteriors[k, group] *= present / density
                mass[k, 0] += total(posteriors[k, group])
        for k in range(components):
            for axis in range(dimensions):
                offsets, squares = splat(0), splat(0)
                for group in block:
                    offset = points[start + group, axis] - means[k, axis]
                    offsets += posteriors[k, group] * offset
                    squares += posteriors[k, group] * offset * offset
                first[k, axis] += total(offsets)
                second[k, axis] += total(squares)
    return mass, first, second, likelihood


@fast_kernel
def _decay(x: Lanes) -> Lanes:
    """exp(x) for x ≤ 0, to about five digits, as exp(x / 128) ** 128; never below exp(−50)."""
    x = max(x, -50) * (1 / 128)
    power = splat(1)
    for term in range(7, 0, -1):
        power = 1 + power * x * (1 / term)
    for _ in range(7):
        power *= power
    return power
