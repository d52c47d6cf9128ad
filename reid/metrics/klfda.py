"""Kernel local Fisher discriminant analysis.

Xiong, Gou, Camps and Sznaier, "Person Re-Identification Using Kernel-Based Metric Learning
Methods", ECCV 2014.
"""

import numpy as np

from reid.metrics.kernels import KernelMetric, compress_rows
from reid.metrics.labels import Labels, pairs_within
from reid.metrics.lfda import local_affinities, local_scatters
from reid.metrics.pairwise import products_to_squared_distances
from reid.metrics.samples import Samples
from reid.metrics.scatter import leading_directions, shrink


class KLFDA(KernelMetric):
    """LFDA on the rows of a kernel matrix.

    Args:
        kernel: One of `KERNELS`.
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        shrinkage: How far the within-person scatter moves towards a multiple of the identity.
        neighbours: The distance to this neighbour among all samples sets each sample's scale.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> KLFDA("exp", n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    def __init__(
        self,
        kernel: str = "linear",
        n_components: int = 40,
        shrinkage: float = 0.01,
        neighbours: int = 6,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.neighbours = neighbours

    def _learn(self, samples: Samples, labels: Labels) -> None:
        kernel = self._learn_kernel(samples)
        affinities = self._affinities(kernel, labels)
        vectors, basis = compress_rows(kernel)
        between, within = local_scatters(vectors, labels.people, affinities)
        shrink(within, self.shrinkage, vectors)
        _, directions = leading_directions(between, within, self.n_components)
        self.coefficients_ = directions if basis is None else basis @ directions

    def _affinities(self, kernel: np.ndarray, labels: Labels) -> np.ndarray:
        squared = products_to_squared_distances(kernel.copy(), kernel.diagonal(), kernel.diagonal())
        return local_affinities(squared, pairs_within(labels.people), self.neighbours)
