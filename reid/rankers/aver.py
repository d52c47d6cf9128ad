"""AVER: a set is its mean."""

import numpy as np

from reid.metrics.l2 import L2
from reid.rankers.base import Compare, Ranker


class AVER(Ranker):
    """Compares the means of the sets. It is the cheapest ranker and works with every metric.

    >>> AVER().pool(np.array([[0.0, 1.0], [2.0, 3.0]])).tolist()
    [[1.0, 2.0]]
    """

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        mean = vectors.mean(axis=0, keepdims=True, dtype=np.float64)
        return mean.astype(np.result_type(vectors, np.float32))

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        return (compare or L2().compare)(np.vstack(probes), np.vstack(gallery))
