"""Kernel canonical correlation analysis.

Lisanti, Masi and Del Bimbo, "Matching People across Camera Views using Kernel Canonical Correlation
Analysis", ICDSC 2014.
"""

import numpy as np
from scipy import linalg

from reid.metrics.kernels import KernelMetric, pivoted_cholesky, project, training_kernel
from reid.metrics.labels import Labels, members
from reid.metrics.pairwise import cosine, squared_norms
from reid.metrics.samples import Samples
from reid.metrics.span import double_centre

CORRELATION_FLOOR = 1e-5


class KCCA(KernelMetric):
    """Learns a map for each of two views, so that a person's two images correlate; then cosine.

    Give `transform` the cameras. A vector from an unknown camera takes the mean of both maps.

    Args:
        kernel: One of `KERNELS`.
        shrinkage: How far each view's covariance moves towards the identity.
        residual_trace: How much of each kernel's trace its factorisation may leave out, up to 1 %.

    >>> X, cameras = np.random.default_rng(0).random((20, 50)), np.arange(20) % 2
    >>> KCCA("exp").fit(X, np.arange(20) // 2, cameras).distances(X[:1], X, [0], cameras).shape
    (1, 20)
    """

    def __init__(
        self,
        kernel: str = "linear",
        shrinkage: float = 0.5,
        residual_trace: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.shrinkage = shrinkage
        self.residual_trace = residual_trace
        self.random_state = random_state

    def _learn(self, samples: Samples, labels: Labels) -> None:
        random = np.random.default_rng(self.random_state)
        in_second, self.in_second_view_ = labels.two_views(random)
        self.cameras_ = _as_text(labels.camera_names[: len(self.in_second_view_)])
        pairs = _matched_pairs(labels.people, in_second, random)
        self._remember(samples[pairs.T.ravel()])

        bandwidths, means, bases, scales = zip(*map(self._factor, self._views()), strict=True)
        dampings = [s / np.sqrt((1 - self.shrinkage) * s**2 + self.shrinkage) for s in scales]
        first, correlations, second = linalg.svd(
            (bases[0] * dampings[0]).T @ (bases[1] * dampings[1]), full_matrices=False
        )
        directions = first * correlations / np.sqrt(correlations**2 + CORRELATION_FLOOR), second.T
        self.bandwidths_ = np.array(bandwidths)
        self.coefficients_ = np.stack(
            [
                bases[view] * (dampings[view] / scales[view] ** 2) @ directions[view]
                for view in (0, 1)
            ]
        )
        self.offsets_ = np.einsum("vm,vmk->vk", np.stack(means), self.coefficients_)

    def _views(self) -> tuple[Samples, Samples]:
        half = len(self._training) // 2
        return self._training[:half], self._training[half:]

    def _factor(self, view: Samples) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        """A view's bandwidth, its mean kernel row, and U and s of its centred kernel Us²Uᵀ."""
        view.check_varied()
        kernel, bandwidth = training_kernel(self.kernel, view)
        mean = kernel.mean(axis=0)
        # The settings are meant for a kernel with a unit diagonal, whatever the feature's scale.
        kernel /= kernel.diagonal().mean()
        factor, order = pivoted_cholesky(double_centre(kernel))
        remaining = np.cumsum(squared_norms(factor.T)[::-1])
        rank = np.count_nonzero(remaining > min(self.residual_trace, 0.01 * remaining[-1]))
        basis, scales, _ = linalg.svd(factor[np.argsort(order), :rank], full_matrices=False)
        return bandwidth, mean, basis, scales

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        shares = np.full((2, len(samples)), 0.5)
        if cameras is not None:
            names = _as_text(cameras)
            for name, in_second in zip(self.cameras_, self.in_second_view_, strict=True):
                shares[:, names == name] = [[not in_second], [in_second]]
        result = np.zeros((len(samples), self.offsets_.shape[1]))
        for view, training in enumerate(self._views()):
            rows = np.flatnonzero(shares[view])
            mapped = project(
                self.kernel,
                samples[rows],
                training,
                self.bandwidths_[view],
                self.coefficients_[view],
            )
            result[rows] += shares[view, rows, None] * (mapped - self.offsets_[view])
        return result

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return cosine(A, B)


def _as_text(cameras: np.ndarray) -> np.ndarray:
    """Camera names, in which 1.0, as a table of floats holds it, is camera 1."""
    return np.array(
        [f"{name:.17g}" if isinstance(name, float) else name for name in cameras.tolist()], str
    )


def _matched_pairs(
    people: np.ndarray, in_second: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Pairs (m, 2) of one person across the views, with no row used twice."""
    pairs: list[tuple[int, int]] = []
    for rows in map(random.permutation, members(people)):
        pairs += zip(rows[~in_second[rows]], rows[in_second[rows]], strict=False)
    return np.array(pairs)
