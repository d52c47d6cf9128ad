"""What every metric offers: learn, embed, compare."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from reid.estimator import Estimator
from reid.metrics.labels import Labels, check_labels
from reid.metrics.pairwise import euclidean, in_blocks
from reid.metrics.samples import Samples, as_matrix, as_samples

POSITIVE_SETTINGS = (
    *("n_components", "max_components", "negative_ratio", "neighbours"),
    *("growth", "sharpness", "strictness"),
)


class Metric(Estimator):
    """A distance in two steps: `transform` embeds each vector once, `compare` measures pairs.

    A subclass writes `_learn` and `_embed`, and `_compare` unless its space is Euclidean.

    Attributes:
        needs_fit: Whether `fit` must come before `transform`.
        closed_form: Whether it learns without iterating.
        projects: Whether multi-shot rankers may treat the embedded vectors as points in space.
    """

    needs_fit = True
    closed_form = True
    projects = True

    @property
    def needs_non_negative(self) -> bool:
        """Whether features with negative values are refused."""
        return False

    def fit(self, X: ArrayLike | Samples, y: ArrayLike, cameras: ArrayLike | None = None) -> Self:
        """Learn from features (n, d), the person (n,) and, if known, the camera (n,) of each."""
        for name, value in self.get_params(deep=False).items():
            if name in POSITIVE_SETTINGS and value is not None and not value > 0:
                raise ValueError(f"{type(self).__name__}'s {name} is {value}; make it positive.")
        if self.needs_fit:
            samples = as_samples(X)
            labels = Labels(y, cameras, len(samples))
            samples.check_varied()
            self._learn(samples, labels)
            self.n_features_in_ = samples.shape[1]
        return self

    def transform(self, X: ArrayLike | Samples, cameras: ArrayLike | None = None) -> np.ndarray:
        """Embed features (n, d) as the vectors (n, k) that `compare` takes."""
        samples = as_samples(X)
        self._check_fitted()
        if self.needs_fit and samples.shape[1] != self.n_features_in_:
            raise ValueError(
                f"{type(self).__name__} was fitted on vectors of length {self.n_features_in_}, "
                f"not {samples.shape[1]}; use the feature that it was fitted with."
            )
        if cameras is not None:
            cameras = check_labels(cameras, len(samples), "cameras")
        return self._embed(samples, cameras)

    def compare(self, A: ArrayLike, B: ArrayLike) -> np.ndarray:
        """Distances (len(A), len(B)) between embedded vectors; smaller means more alike.

        The result is float32 if both arguments are, and otherwise float64.
        """
        self._check_fitted()
        first, second = as_matrix(A), as_matrix(B)
        if first.shape[1] != second.shape[1]:
            raise ValueError(
                f"Cannot compare vectors of lengths {first.shape[1]} and {second.shape[1]}; "
                "embed both with the same metric."
            )
        if self._embedded_length not in (None, first.shape[1]):
            raise ValueError(
                f"{type(self).__name__} compares vectors of length {self._embedded_length}, not "
                f"{first.shape[1]}; pass features through its transform, or a matcher's embed."
            )
        return in_blocks(self._compare, first, second)

    def distances(
        self,
        X: ArrayLike | Samples,
        Z: ArrayLike | Samples,
        cameras_x: ArrayLike | None = None,
        cameras_z: ArrayLike | None = None,
    ) -> np.ndarray:
        """Distances (len(X), len(Z)) between two sets of features."""
        return self.compare(self.transform(X, cameras_x), self.transform(Z, cameras_z))

    @property
    def _embedded_length(self) -> int | None:
        """The length of the output of `transform`, where the learned state tells it."""
        return None

    def _learn(self, samples: Samples, labels: Labels) -> None:
        raise NotImplementedError

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        return samples.values

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return euclidean(A, B)

    def _check_fitted(self) -> None:
        if self.needs_fit and not hasattr(self, "n_features_in_"):
            raise ValueError(f"{type(self).__name__} has not been fitted; call fit first.")


class LinearMetric(Metric):
    """The Euclidean distance after a learned projection, `components_` (d, k)."""

    components_: np.ndarray

    @property
    def _embedded_length(self) -> int:
        return self.components_.shape[1]

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        return samples.values @ self.components_


class SameLengthMetric(Metric):
    """A learner whose embedded vectors are as long as the features."""

    @property
    def _embedded_length(self) -> int:
        return self.n_features_in_


class FullSpaceMetric(SameLengthMetric):
    """The distance √(δᵀMδ), where M is a multiple of the identity outside the training span.

    Test vectors lie largely outside that span, so a vector maps to M^½x and keeps its length d.
    M^½ is held as `gain_`·I + `axes_`·diag(`extra_gains_`)·`axes_`ᵀ.
    """

    def _set_matrix(self, samples: Samples, inside: np.ndarray, outside: float) -> None:
        """Adopt M from its block in span coordinates, less any negative part, and its remainder."""
        eigenvalues, eigenvectors = np.linalg.eigh(inside)
        self.axes_ = samples.span.lift(eigenvectors)
        self.gain_ = float(np.sqrt(max(outside, 0.0)))
        self.extra_gains_ = np.sqrt(np.maximum(eigenvalues, 0.0)) - self.gain_

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        values = samples.values.astype(np.float64)
        inside = (values @ self.axes_) * self.extra_gains_
        values *= self.gain_
        values += inside @ self.axes_.T
        return values
