"""Within-class covariance normalisation: the cosine, after damping what varies within one person.

Hatch, Kajarekar and Stolcke, "Within-Class Covariance Normalization for SVM-based Speaker
Recognition", Interspeech 2006. It never assumes that two groups are different people, so it can
learn from tracks that nobody has labelled.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from reid.metrics.base import SameLengthMetric
from reid.metrics.labels import Labels
from reid.metrics.pairwise import cosine
from reid.metrics.samples import Samples


class WCCN(SameLengthMetric):
    """Divides by √(1 + strength·s) along an axis that holds the share s of that variation.

    Args:
        strength: 0 gives the plain cosine of centred vectors. Changing it needs no new fit.
        max_components: The number of axes that are damped, at most.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> WCCN().fit(X, np.arange(20) // 2).transform(X).shape
    (20, 50)
    """

    def __init__(self, strength: float = 100.0, max_components: int = 256) -> None:
        self.strength = strength
        self.max_components = max_components

    def _learn(self, samples: Samples, labels: Labels) -> None:
        if not self.strength >= 0:
            raise ValueError(f"WCCN's strength is {self.strength}; make it 0 or more.")
        self.mean_ = samples.values.mean(axis=0)
        within = samples.values.copy()
        for person in np.unique(labels.people):
            within[labels.people == person] -= within[labels.people == person].mean(axis=0)
        count = min(self.max_components, *within.shape)
        _, sizes, axes = randomized_svd(within, count, n_iter=2, random_state=0)
        self.axes_ = np.ascontiguousarray(axes.T)
        self.shares_ = sizes**2 / (np.vdot(within, within) or 1)

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        centred = samples.values - self.mean_
        change = (1 + self.strength * self.shares_) ** -0.5 - 1
        return centred + (centred @ self.axes_ * change) @ self.axes_.T

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return cosine(A, B)
