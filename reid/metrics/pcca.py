"""Pairwise constrained component analysis.

Mignon and Jurie, "PCCA: A New Approach for Distance Learning from Sparse Pairwise Constraints",
CVPR 2012.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels
from reid.metrics.pairwise import squared_norms
from reid.metrics.samples import Samples
from reid.metrics.scatter import incidence

TOLERANCE = 1e-4


class PCCA(LinearMetric):
    """Projects so that matching pairs lie within distance 1 and other pairs beyond it.

    Args:
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        sharpness: How closely the loss follows a hinge.
        negative_ratio: Negative pairs drawn for each positive one.
        max_iter: Descent steps. Stopping early is what regularises, so more can do harm.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> PCCA(n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    closed_form = False

    def __init__(
        self,
        n_components: int = 40,
        sharpness: float = 3.0,
        negative_ratio: int = 1,
        max_iter: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.sharpness = sharpness
        self.negative_ratio = negative_ratio
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        whitening = np.eye(vectors.shape[1], min(self.n_components, vectors.shape[1]))
        whitening /= np.linalg.norm(vectors, axis=0)[:, None]
        loss = PairLoss(labels, self.negative_ratio, self.sharpness, self.random_state)
        projection = descend(
            loss, vectors, whitening, lambda pull: vectors.T @ pull, 0.0, self.max_iter
        )
        self.components_ = samples.span.lift(projection)


class PairLoss:
    """Σ softplus(±(d² − 1)) over sampled pairs, + for one person and − for two."""

    def __init__(self, labels: Labels, ratio: int, sharpness: float, seed: int | None) -> None:
        positives, negatives = labels.sample_pairs(ratio, np.random.default_rng(seed))
        self.differences = incidence(np.concatenate([positives, negatives]), len(labels.people))
        self._signs = np.repeat([1.0, -1.0], [len(positives), len(negatives)])
        self._sharpness = sharpness

    def value(self, squared: np.ndarray) -> float:
        margins = self._sharpness * self._signs * (squared - 1)
        return np.logaddexp(0, margins).sum() / self._sharpness

    def gradient(self, gaps: np.ndarray) -> np.ndarray:
        """With respect to the embedded samples (n, k), given the pairs' differences (pairs, k)."""
        slopes = self._signs * expit(self._sharpness * self._signs * (squared_norms(gaps) - 1))
        return self.differences.T @ (2 * slopes[:, None] * gaps)


def descend(
    loss: PairLoss,
    vectors: np.ndarray,
    start: np.ndarray,
    pull_back: Callable[[np.ndarray], np.ndarray],
    penalty: float,
    max_iter: int,
) -> np.ndarray:
    """Lower loss(vectors·A) + penalty·tr(Aᵀ·vectors·A) from a multiple of `start`; return A.

    `pull_back` turns the gradient for the embedded samples into a direction for A. The penalty
    applies only where `vectors` is a kernel matrix.
    """
    spread = np.linalg.norm(loss.differences @ (vectors @ start), axis=1).mean()
    projection = start / (spread or 1)
    embedded = vectors @ projection
    decrease = None
    for _ in range(max_iter):
        gaps = loss.differences @ embedded
        direction = pull_back(loss.gradient(gaps)) + 2 * penalty * projection
        size = np.linalg.norm(direction)
        if size == 0:
            break
        moved = vectors @ direction
        # Squared distances and the penalty are quadratic in the step, so a trial costs little.
        squared = _quadratic(gaps, loss.differences @ moved)
        cost = np.zeros(3)
        if penalty:
            cost[1:] = -2 * np.vdot(direction, embedded), np.vdot(direction, moved)
        current = loss.value(squared[0])
        step = 0.1 if decrease is None else decrease / size
        while True:
            powers = np.array([1, step, step**2])
            decrease = current - loss.value(powers @ squared) - penalty * powers @ cost
            if decrease >= 0 or step * size < 1e-16 * np.linalg.norm(projection):
                break
            step *= 0.9
        projection -= step * direction
        embedded -= step * moved
        if max(decrease, step * size / np.linalg.norm(projection)) < TOLERANCE:
            break
    return projection


def _quadratic(gaps: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The coefficients (3, pairs) of ‖gap − t·change‖² in 1, t and t²."""
    return np.stack([squared_norms(gaps), -2 * np.vecdot(gaps, change), squared_norms(change)])
