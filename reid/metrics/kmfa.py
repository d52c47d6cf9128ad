"""Kernel marginal Fisher analysis.

Xiong, Gou, Camps and Sznaier, "Person Re-Identification Using Kernel-Based Metric Learning
Methods", ECCV 2014.
"""

from reid.metrics.kernels import KernelMetric, compress_rows
from reid.metrics.labels import Labels
from reid.metrics.mfa import graph_scatters
from reid.metrics.samples import Samples
from reid.metrics.scatter import leading_directions, shrink


class KMFA(KernelMetric):
    """The complete graphs of MFA on the rows of a kernel matrix.

    Args:
        kernel: One of `KERNELS`.
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        shrinkage: How far the within-person scatter moves towards a multiple of the identity.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((20, 50))
    >>> KMFA("exp", n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    def __init__(
        self, kernel: str = "linear", n_components: int = 40, shrinkage: float = 0.01
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors, basis = compress_rows(self._learn_kernel(samples))
        between, within = graph_scatters(vectors, labels.people)
        shrink(within, self.shrinkage, vectors)
        _, directions = leading_directions(between, within, self.n_components)
        self.coefficients_ = directions if basis is None else basis @ directions
