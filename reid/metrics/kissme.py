"""Keep it simple and straightforward metric.

Köstinger, Hirzer, Wohlhart, Roth and Bischof, "Large Scale Metric Learning from Equivalence
Constraints", CVPR 2012.
"""

import numpy as np

from reid.metrics.base import FullSpaceMetric
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples
from reid.metrics.scatter import pair_scatter, shrink


class KISSME(FullSpaceMetric):
    """The log-likelihood ratio of two Gaussians on differences: M = Σ₊⁻¹ − weight·Σ₋⁻¹.

    Args:
        shrinkage: How far each covariance moves towards a multiple of the identity.
        negative_weight: The weight above; the original method has 1, after PCA.
        negative_ratio: Negative pairs drawn for each positive one.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> KISSME().fit(X, np.arange(20) // 2).transform(X).shape
    (20, 50)
    """

    def __init__(
        self,
        shrinkage: float = 0.1,
        negative_weight: float = 0.1,
        negative_ratio: int = 10,
        random_state: int | None = 0,
    ) -> None:
        self.shrinkage = shrinkage
        self.negative_weight = negative_weight
        self.negative_ratio = negative_ratio
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        pair_lists = labels.sample_pairs(
            self.negative_ratio, np.random.default_rng(self.random_state)
        )
        inside, outside = np.zeros((vectors.shape[1],) * 2), 0.0
        for pairs, weight in zip(pair_lists, (1, -self.negative_weight), strict=True):
            covariance = pair_scatter(vectors, pairs, 1 / len(pairs))
            outside += weight / shrink(covariance, self.shrinkage, vectors)
            inside += weight * np.linalg.inv(covariance)
        self._set_matrix(samples, inside, outside)
