"""The ranking support vector machine.

Prosser, Zheng, Gong and Xiang, "Person Re-Identification by Support Vector Ranking", BMVC 2010.
"""

import numpy as np
from scipy.optimize import minimize

from reid.metrics.absolute import AbsoluteDifferences, score_all_pairs
from reid.metrics.base import SameLengthMetric
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples
from reid.metrics.scatter import group_means


class RankSVM(SameLengthMetric):
    """The distance wᵀ|x − z|, learned so that a person's own pair ranks before all their others.

    Weights and distances may be negative. No projection gives this distance, so `transform` changes
    nothing and the work is in `compare`.

    Args:
        strictness: The price of a misranked pair (C).
        max_iter: Quasi-Newton steps.
        tolerance: It stops when a step lowers the objective by less than this fraction.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> RankSVM().fit(X, np.arange(20) // 2).distances(X[:2], X).shape
    (2, 20)
    """

    closed_form = False
    projects = False

    def __init__(
        self,
        strictness: float = 0.1,
        max_iter: int = 100,
        tolerance: float = 1e-3,
        random_state: int | None = 0,
    ) -> None:
        self.strictness = strictness
        self.max_iter = max_iter
        self.tolerance = tolerance
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        in_second, _ = labels.two_views(np.random.default_rng(self.random_state))
        seen_twice = np.intersect1d(labels.people[in_second], labels.people[~in_second])
        rows = np.isin(labels.people, seen_twice)
        groups = 2 * np.searchsorted(seen_twice, labels.people[rows]) + in_second[rows]
        objective = RankingObjective(group_means(samples.values[rows], groups), self.strictness)
        result = minimize(
            objective,
            np.zeros(samples.shape[1]),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": self.max_iter, "ftol": self.tolerance, "gtol": 0},
        )
        self.weights_ = result.x

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return score_all_pairs(A, B, self.weights_[:, None], np.ravel)


class RankingObjective:
    """½‖w‖² + (C/c)·Σ max(0, 1 + own distance − other distance), and its gradient.

    Rows 2i and 2i + 1 of `vectors` are the two views of person i of c. A pair of two people is
    ranked against the own pair of each.
    """

    def __init__(self, vectors: np.ndarray, strictness: float) -> None:
        rows = np.arange(len(vectors))
        others = np.argwhere(rows[:, None] // 2 < rows // 2)
        self._people = len(vectors) // 2
        self._owners = np.ascontiguousarray(others.T // 2)
        self._differences = AbsoluteDifferences(vectors, np.vstack([rows.reshape(-1, 2), others]))
        self._price = strictness / self._people

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        own, other = np.split(self._differences.dot(weights), [self._people])
        shortfalls = 1 + own[self._owners] - other
        broken = shortfalls > 0
        slopes = [np.bincount(self._owners[broken], minlength=self._people), -broken.sum(axis=0)]
        value = weights @ weights / 2 + self._price * shortfalls[broken].sum()
        return value, weights + self._price * self._differences.weighted_sum(np.hstack(slopes))
