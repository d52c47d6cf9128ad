"""Probabilistic relative distance comparison.

Zheng, Gong and Xiang, "Person Re-identification by Probabilistic Relative Distance Comparison",
CVPR 2011.
"""

import numpy as np
from scipy.special import expit

from reid.metrics.absolute import AbsoluteDifferences, score_all_pairs
from reid.metrics.base import SameLengthMetric
from reid.metrics.labels import Labels, members
from reid.metrics.pairwise import squared_norms
from reid.metrics.samples import Samples

SPREAD = 4  # vectors are scaled to this: near 1, the first step is lost in the tolerance
SMALLEST_GAIN = 1e-6
SMALLEST_STEP = 1e-10


class PRDC(SameLengthMetric):
    """The distance Σ (wᵀ|x − z|)², with orthogonal directions w learned one at a time.

    Each makes it likelier that a sample is nearer to its own person than to another. No projection
    gives this distance, so `transform` changes nothing and the work is in `compare`.

    Args:
        max_components: It stops sooner when a direction gains nothing.
        negative_ratio: Negative pairs drawn for each positive one, and used for each sample.
        max_iter: Descent steps for one direction.
        tolerance: A direction is done when a step lowers the loss by less than this fraction.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> PRDC().fit(X, np.arange(20) // 2).distances(X[:2], X).shape
    (2, 20)
    """

    closed_form = False

    def __init__(
        self,
        max_components: int = 1000,
        negative_ratio: int = 10,
        max_iter: int = 100,
        tolerance: float = 1e-3,
        random_state: int | None = 0,
    ) -> None:
        self.max_components = max_components
        self.negative_ratio = negative_ratio
        self.max_iter = max_iter
        self.tolerance = tolerance
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        random = np.random.default_rng(self.random_state)
        positives, negatives = labels.sample_pairs(self.negative_ratio, random)
        loss = TripletLoss(positives, negatives, self.negative_ratio)
        scale = SPREAD / samples.spread
        differences = AbsoluteDifferences(scale * samples.values, loss.pairs)
        directions = basis = np.empty((0, samples.shape[1]))
        current = np.log(2)
        while len(directions) < min(self.max_components, samples.shape[1]):
            direction, scores = self._next_direction(differences, loss, basis)
            gain = current - loss.value(scores)
            if gain < SMALLEST_GAIN and len(directions):
                break
            current -= gain
            loss.adopt(scores)
            directions = np.vstack([directions, direction])
            basis = np.vstack([basis, direction / (np.linalg.norm(direction) or 1)])
        self.components_ = scale * directions.T

    def _next_direction(
        self, differences: AbsoluteDifferences, loss: TripletLoss, basis: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A direction w orthogonal to the rows of `basis`, and wᵀ|δ| of every pair."""

        def combine(weights: np.ndarray) -> np.ndarray:
            total = differences.weighted_sum(weights)
            return total - (basis @ total) @ basis

        direction = combine(-loss.spread_over_pairs(np.ones(len(loss.near))))
        scores = differences.dot(direction)
        current, step = loss.value(scores), 0.1
        for _ in range(self.max_iter):
            gradient = combine(loss.gradient(scores))
            change = differences.dot(gradient)
            first_try = step
            while (lowered := loss.value(scores - step * change)) >= current:
                step /= 2
                if step < SMALLEST_STEP:
                    return direction, scores
            direction -= step * gradient
            scores -= step * change
            if current - lowered < self.tolerance * current:
                break
            current = lowered
            if step == first_try:
                step *= 2
        return direction, scores

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return score_all_pairs(A, B, self.components_, squared_norms)


class TripletLoss:
    """The mean of softplus(near distance − far distance), over pairs of pairs that share a sample.

    The arguments are each pair's score wᵀ|δ| along a new direction.
    """

    def __init__(self, positives: np.ndarray, negatives: np.ndarray, per_sample: int) -> None:
        count = max(positives.max(), negatives.max()) + 1
        triplets = [
            np.stack(np.meshgrid(near // 2, len(positives) + far[:per_sample] // 2)).reshape(2, -1)
            for near, far in zip(
                members(positives.ravel(), count), members(negatives.ravel(), count), strict=True
            )
        ]
        used, numbers = np.unique(np.hstack(triplets), return_inverse=True)
        self.pairs = np.concatenate([positives, negatives])[used]
        self.near, self.far = numbers.reshape(2, -1)
        self._earlier = np.zeros(len(self.near))

    def value(self, scores: np.ndarray) -> float:
        margins = self._margins(scores)
        return np.mean(np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins))))

    def gradient(self, scores: np.ndarray) -> np.ndarray:
        return 2 * scores * self.spread_over_pairs(expit(self._margins(scores)))

    def spread_over_pairs(self, weights: np.ndarray) -> np.ndarray:
        """The mean over triplets of weight·(near − far), as a weight on each pair."""
        near = np.bincount(self.near, weights, len(self.pairs))
        return (near - np.bincount(self.far, weights, len(self.pairs))) / len(weights)

    def adopt(self, scores: np.ndarray) -> None:
        """Count a finished direction in every later value."""
        self._earlier = self._margins(scores)

    def _margins(self, scores: np.ndarray) -> np.ndarray:
        squared = scores**2
        return self._earlier + squared[self.near] - squared[self.far]
