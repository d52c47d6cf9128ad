"""The null Foley–Sammon transform.

Zhang, Xiang and Gong, "Learning a Discriminative Null Space for Person Re-identification",
CVPR 2016.

The paper finds the null space by two eigendecompositions of size n. But a direction lies in it
exactly when it gives all of a person's samples one value, so the directions that interpolate the
people's indicator vectors span it, and one Cholesky factorisation finds those.
"""

import numpy as np
from scipy import linalg

from reid.metrics.kernels import KernelMetric, pivoted_cholesky
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples
from reid.metrics.scatter import within_scatter
from reid.metrics.span import Span


class NFST(KernelMetric):
    """Projects to the c − 1 directions in which each of the c training people is a single point.

    Where the kernel's rank is too low for that, it takes the c − 1 directions that come closest.

    Args:
        kernel: One of `KERNELS`.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> NFST("exp").fit(X, np.arange(20) // 2).transform(X).shape
    (20, 9)
    """

    def __init__(self, kernel: str = "linear") -> None:
        self.kernel = kernel

    def _learn(self, samples: Samples, labels: Labels) -> None:
        # The factor's rows are the samples' coordinates in the kernel's space.
        factor, order = pivoted_cholesky(self._learn_kernel(samples))
        people, rank = labels.people[order], factor.shape[1]
        triangle = np.asfortranarray(factor[:rank])
        directions = _null_directions(triangle, factor[rank:], people)
        if directions is None:
            directions = _tightest_directions(factor, people)
        self.coefficients_ = np.zeros((len(samples), directions.shape[1]))
        self.coefficients_[order[:rank]] = linalg.solve_triangular(
            triangle, directions, trans="T", lower=True
        )


def _null_directions(
    triangle: np.ndarray, dependent: np.ndarray, people: np.ndarray
) -> np.ndarray | None:
    """An orthonormal basis of the null space, or None if it has fewer than c − 1 dimensions."""
    indicators = people[:, None] == np.arange(people.max() + 1)
    rank = len(triangle)
    interpolants = linalg.solve_triangular(triangle, indicators[:rank].astype(float), lower=True)
    if not np.allclose(dependent @ interpolants, indicators[rank:], atol=1e-3):
        return None
    # The sum of the interpolants is constant on the samples, and so outside their centred span.
    spanning = np.column_stack([interpolants.sum(axis=1), interpolants[:, 1:]])
    return linalg.qr(spanning, mode="economic")[0][:, 1:]


def _tightest_directions(vectors: np.ndarray, people: np.ndarray) -> np.ndarray:
    span = Span(vectors)
    within = within_scatter(span.coordinates, people)
    _, directions = linalg.eigh(within, subset_by_index=(0, min(people.max(), len(within)) - 1))
    return span.lift(directions)
