"""The four kernels, and the base of the learners that use one.

    linear     xᵀz
    exp        exp(−‖x − z‖/(2σ²)), σ the first quartile of the training distances
    chi2       Σ 2xz/(x + z)
    chi2-rbf   exp(−χ/(2μ)), χ = Σ (x − z)²/(x + z), μ its mean over the training pairs

Each follows from the Gram matrix or the χ² matrix, which `Samples` share.
"""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack, qr
from scipy.spatial.distance import squareform

from reid.metrics import KERNELS
from reid.metrics.base import Metric
from reid.metrics.pairwise import blocks, products, products_to_squared_distances
from reid.metrics.samples import Samples


def training_kernel(name: str, samples: Samples) -> tuple[np.ndarray, float]:
    """The kernel matrix (n, n) of the training samples, and the bandwidth that they imply."""
    matrix, bandwidth = _measure(name, samples, samples), 0.0
    if name == "exp":
        np.fill_diagonal(matrix, 0)
        distances = squareform(matrix, checks=False)
        quartile = (len(distances) - 1) // 4
        distances.partition(quartile)
        # When a quarter of the pairs are duplicates, the quartile is rounding error.
        usable = distances[quartile] > 1e-4 * distances.mean()
        bandwidth = 2 * (distances[quartile] if usable else distances.mean()) ** 2
    elif name == "chi2-rbf":
        bandwidth = 2 * matrix.sum() / (len(matrix) * (len(matrix) - 1))
    return _decay(matrix, bandwidth), float(bandwidth)


def project(
    name: str, samples: Samples, training: Samples, bandwidth: float, coefficients: np.ndarray
) -> np.ndarray:
    """k(samples, training)·coefficients, a block of samples at a time."""
    result = np.empty((len(samples), coefficients.shape[1]))
    for rows in blocks(len(samples), max(training.shape)):
        result[rows] = _decay(_measure(name, samples[rows], training), bandwidth) @ coefficients
    return result


def _measure(name: str, samples: Samples, training: Samples) -> np.ndarray:
    """The kernel itself, or the distance that it decays with."""
    if name not in KERNELS:
        raise ValueError(f"There is no kernel {name!r}; choose from {', '.join(KERNELS)}.")
    if name in ("linear", "exp"):
        matrix = samples.pairwise(products, training)
        if name == "exp":
            products_to_squared_distances(matrix, samples.squared_norms, training.squared_norms)
            np.sqrt(matrix, out=matrix)
        return matrix

    from reid.metrics.chi2 import chi2_distances  # loads Numba

    if samples.smallest < 0:
        raise ValueError(
            f"The {name} kernel needs features without negative values, but one is "
            f"{samples.smallest:.3g}; use the linear or exp kernel, or a histogram without PCA."
        )
    matrix = samples.pairwise(chi2_distances, training)
    if name == "chi2":  # as 4xz = (x + z)² − (x − z)²
        matrix -= samples.sums[:, None]
        matrix -= training.sums
        matrix *= -0.5
    return matrix


def _decay(matrix: np.ndarray, bandwidth: float) -> np.ndarray:
    if bandwidth:
        matrix /= -bandwidth
        np.exp(matrix, out=matrix)
    return matrix


def pivoted_cholesky(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R (n, rank), lower triangular, and the order of rows in which the kernel equals RRᵀ.

    The kernel is overwritten.
    """
    tolerance = 1e-11 * kernel.diagonal().max()
    factor, order, rank, _ = lapack.dpstrf(kernel.T, tol=tolerance, lower=True, overwrite_a=True)
    for column in range(1, rank):
        factor[:column, column] = 0
    return factor[:, :rank], order - 1


class KernelMetric(Metric):
    """The Euclidean distance after mapping x to (k(x, training sample))ᵀ·`coefficients_`."""

    kernel: str
    coefficients_: np.ndarray

    @property
    def needs_non_negative(self) -> bool:
        return self.kernel.startswith("chi2")

    def fit(self, X: ArrayLike | Samples, y: ArrayLike, cameras: ArrayLike | None = None) -> Self:
        # The vectors are kept, so the caller's later changes to the array must not reach them.
        return super().fit(X if isinstance(X, Samples) else np.array(X), y, cameras)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the pool that the training vectors came from, which may be far larger."""
        return {name: value for name, value in vars(self).items() if name != "_training"}

    @property
    def _embedded_length(self) -> int:
        return self.coefficients_.shape[-1]

    @cached_property
    def _training(self) -> Samples:
        return Samples(self.samples_)

    def _remember(self, samples: Samples) -> None:
        self.samples_ = samples.values
        self._training = samples  # keeps the way to the pool's matrices

    def _learn_kernel(self, samples: Samples) -> np.ndarray:
        kernel, self.bandwidth_ = training_kernel(self.kernel, samples)
        self._remember(samples)
        return kernel

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        return project(self.kernel, samples, self._training, self.bandwidth_, self.coefficients_)


def compress_rows(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows of a kernel matrix in an orthonormal basis of their span, and that basis.

    A kernel of high rank gains nothing, and is returned as it is, with no basis.
    """
    factor, order = pivoted_cholesky(kernel.copy())
    if 2 * factor.shape[1] > len(kernel):
        return kernel, None
    basis = qr(factor, mode="economic")[0][np.argsort(order)]
    return kernel @ basis, basis
