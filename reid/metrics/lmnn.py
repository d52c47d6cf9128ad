"""Large-margin nearest neighbours.

Weinberger and Saul, "Distance Metric Learning for Large Margin Nearest Neighbor Classification",
JMLR 2009.
"""

import numpy as np

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels, members
from reid.metrics.pairwise import blocks, euclidean, products_to_squared_distances
from reid.metrics.samples import Samples


class LMNN(LinearMetric):
    """Pulls each sample to its nearest of the same person, and pushes others a margin beyond that.

    Karanam et al. descend with `first_step=1e-9, growth=1.01, max_iter=1000`. The defaults follow
    the same path in longer steps, which do not depend on the scale of the feature.

    Args:
        max_iter: Descent steps, failed ones included. Stopping early is what regularises.
        first_step: By default, the step that changes the projection by 1 %.
        growth: Multiplies the step after a success. A failure halves it.
        tolerance: It stops when a step lowers the loss by less than this fraction.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> LMNN().fit(X, np.arange(20) // 2).transform(X).shape
    (20, 19)
    """

    closed_form = False

    def __init__(
        self,
        max_iter: int = 60,
        first_step: float | None = None,
        growth: float = 1.25,
        tolerance: float = 1e-7,
    ) -> None:
        self.max_iter = max_iter
        self.first_step = first_step
        self.growth = growth
        self.tolerance = tolerance

    def _learn(self, samples: Samples, labels: Labels) -> None:
        repeated = np.bincount(labels.people)[labels.people] > 1
        vectors = samples.span.coordinates[repeated].astype(np.float32)
        loss = MarginLoss(vectors, np.unique(labels.people[repeated], return_inverse=True)[1])
        spread = np.linalg.norm(vectors - vectors[loss.targets]) / np.sqrt(len(vectors))
        scale = 2 / max(float(spread), 1e-3 * samples.spread)
        projection = scale * np.eye(vectors.shape[1], dtype=np.float32)
        value, gradient = loss(projection)
        step = self.first_step or 0.01 * scale / (float(np.linalg.norm(gradient)) or 1)
        for _ in range(self.max_iter):
            trial = projection - step * gradient
            trial_value, trial_gradient = loss(trial)
            if not trial_value < value:
                step /= 2
                continue
            converged = value - trial_value < self.tolerance * value
            projection, value, gradient = trial, trial_value, trial_gradient
            step *= self.growth
            if converged:
                break
        self.components_ = samples.span.lift(projection)


class MarginLoss:
    """½Σ d(i, target) + ½Σ max(0, 1 + d(i, target) − d(i, other person)); d is squared."""

    def __init__(self, vectors: np.ndarray, people: np.ndarray) -> None:
        self._vectors, self._people = vectors, people
        self.targets = np.empty(len(vectors), np.intp)
        for rows in members(people):
            distances = euclidean(vectors[rows], vectors[rows])
            np.fill_diagonal(distances, np.inf)
            self.targets[rows] = rows[distances.argmin(axis=1)]

    def __call__(self, projection: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and its gradient for a projection (d, k)."""
        embedded = self._vectors @ projection
        norms, value, forces = np.vecdot(embedded, embedded), 0.0, np.zeros_like(embedded)
        for rows in blocks(len(embedded), len(embedded), 1 << 22):
            block = embedded[rows]
            squared = products_to_squared_distances(block @ embedded.T, norms[rows], norms)
            targets = np.arange(len(block)), self.targets[rows]
            near = squared[targets]
            intrusions = np.maximum(1 + near[:, None] - squared, 0)
            intrusions *= self._people[rows, None] != self._people
            value += float(near.sum() + intrusions.sum()) / 2
            # Each pair acts as a spring: impostors push with weight 1, the target pulls for all.
            springs = -np.sign(intrusions)
            springs[targets] = 1 - springs.sum(axis=1)
            forces[rows] += springs.sum(axis=1)[:, None] * block - springs @ embedded
            forces += springs.sum(axis=0)[:, None] * embedded - springs.T @ block
        return value, self._vectors.T @ forces
