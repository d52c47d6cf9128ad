"""Cross-view quadratic discriminant analysis.

Liao, Hu, Zhu and Li, "Person Re-identification by Local Maximal Occurrence Representation and
Metric Learning", CVPR 2015.
"""

import numpy as np

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels
from reid.metrics.pairwise import euclidean
from reid.metrics.samples import Samples
from reid.metrics.scatter import add_ridge, group_pair_scatter

LARGEST_RIDGE = 0.002  # of the total variance; far more would leave almost no subspace


class XQDA(LinearMetric):
    """KISSME's likelihood ratio, in the subspace where people differ more than their images do.

    The data decides the size of that subspace. Every pair across cameras is used. The learned M
    may have a few negative eigenvalues: `transform` scales by the roots of their sizes, and
    `compare` gives the signed root of δᵀMδ.

    Args:
        ridge: Added to the diagonal of the covariance of matching pairs.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> XQDA().fit(X, np.arange(20) // 2).distances(X[:2], X).shape
    (2, 20)
    """

    def __init__(self, ridge: float = 0.001) -> None:
        self.ridge = ridge

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        same, different = _pair_covariances(vectors, labels)
        add_ridge(same, min(self.ridge, LARGEST_RIDGE * vectors.var(axis=0).sum()), vectors)
        # The paper speaks of eigenvectors, but its published figures come from singular vectors.
        subspace, ratios, _ = np.linalg.svd(np.linalg.solve(same, different))
        subspace = subspace[:, : max(1, np.count_nonzero(ratios > 1))]
        matrix = np.linalg.inv(subspace.T @ same @ subspace)
        matrix -= np.linalg.pinv(subspace.T @ different @ subspace, hermitian=True)
        eigenvalues, axes = np.linalg.eigh(matrix)
        self.components_ = samples.span.lift(subspace @ axes * np.sqrt(np.abs(eigenvalues)))
        self.is_negative_ = eigenvalues < 0

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        negative = self.is_negative_
        squared = euclidean(A[:, ~negative], B[:, ~negative]) ** 2
        squared -= euclidean(A[:, negative], B[:, negative]) ** 2
        return np.copysign(np.sqrt(np.abs(squared)), squared)


def _pair_covariances(vectors: np.ndarray, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The mean δδᵀ of the pairs of one person, and of two, leaving out pairs from one camera."""

    def across_cameras(groups: np.ndarray) -> tuple[np.ndarray, int]:
        scatter, count = group_pair_scatter(vectors, groups)
        if labels.cameras is None:
            return scatter, count
        unwanted, unwanted_count = group_pair_scatter(
            vectors, groups * len(vectors) + labels.cameras
        )
        return scatter - unwanted, count - unwanted_count

    same, same_count = across_cameras(labels.people)
    everyone, count = across_cameras(np.zeros_like(labels.people))
    return same / same_count, (everyone - same) / (count - same_count)
