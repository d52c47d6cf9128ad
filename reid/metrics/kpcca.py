"""Kernel pairwise constrained component analysis.

Mignon and Jurie, "PCCA: A New Approach for Distance Learning from Sparse Pairwise Constraints",
CVPR 2012.
"""

import numpy as np
from scipy import linalg

from reid.metrics.kernels import KernelMetric, compress_rows
from reid.metrics.labels import Labels
from reid.metrics.pcca import PairLoss, descend
from reid.metrics.samples import Samples
from reid.metrics.scatter import total_scatter


class KPCCA(KernelMetric):
    """PCCA in the space of a kernel.

    Args:
        kernel: One of `KERNELS`.
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        sharpness: How closely the loss follows a hinge.
        negative_ratio: Negative pairs drawn for each positive one.
        max_iter: Descent steps. Stopping early is what regularises, so more can do harm.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> KPCCA("exp", n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    closed_form = False
    penalty = 0.0

    def __init__(
        self,
        kernel: str = "linear",
        n_components: int = 40,
        sharpness: float = 3.0,
        negative_ratio: int = 1,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.sharpness = sharpness
        self.negative_ratio = negative_ratio
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        kernel = self._learn_kernel(samples)
        # Unit variance in the kernel's space: the steps stall if a shared offset sets the scale.
        diagonal = kernel.diagonal().mean()
        scale = 1 / max(diagonal - kernel.mean(), 1e-12 * diagonal)
        kernel *= scale
        loss = PairLoss(labels, self.negative_ratio, self.sharpness, self.random_state)
        start = _whitening(kernel, self.n_components)
        # The gradient times K⁻¹, which is steepest in the kernel's space, needs no pulling back.
        self.coefficients_ = scale * descend(
            loss, kernel, start, lambda pull: pull, self.penalty, self.max_iter
        )


def _whitening(kernel: np.ndarray, count: int) -> np.ndarray:
    """The leading principal axes of the kernel's rows, each over the spread along it."""
    rows, basis = compress_rows(kernel)
    size = rows.shape[1]
    variances, axes = linalg.eigh(
        total_scatter(rows), subset_by_index=(max(0, size - count), size - 1)
    )
    kept = variances > 1e-12 * variances[-1]
    whitening = axes[:, kept] / np.sqrt(variances[kept])
    return whitening if basis is None else basis @ whitening
