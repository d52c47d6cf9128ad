"""The step between feature and metric: optional PCA, then centring and unit length."""

from numbers import Integral
from typing import Self

import numpy as np

from reid.estimator import Estimator
from reid.metrics.pairwise import blocks, lengths
from reid.metrics.samples import Samples, as_matrix


class Normaliser(Estimator):
    """Centres vectors on their training mean, if there is anything to do after that.

    Args:
        pca: Keep this many principal components, unwhitened, or as many as the data has.
        unit_blocks: The lengths of the blocks to scale to length 1, each on its own. After PCA the
            components are scaled as one block.

    >>> train = Samples([[1.0, 1.0], [3.0, 1.0]])
    >>> Normaliser(unit_blocks=(2,)).fit(train).transform(np.array([[2.0, 9.0]])).tolist()
    [[0.0, 1.0]]
    """

    mean_: np.ndarray
    components_: np.ndarray

    def __init__(self, pca: int | None = None, unit_blocks: tuple[int, ...] = ()) -> None:
        self.pca = pca
        self.unit_blocks = unit_blocks

    @property
    def needs_fit(self) -> bool:
        """False when vectors pass through unchanged."""
        return self.pca is not None or bool(self.unit_blocks)

    def fit(self, samples: Samples) -> Self:
        if self.pca is not None and not (isinstance(self.pca, Integral) and self.pca >= 1):
            raise ValueError(f"pca={self.pca!r} is not possible; give a whole number from 1.")
        if self.unit_blocks and sum(self.unit_blocks) != samples.shape[1]:
            raise ValueError(
                f"The feature makes vectors of length {sum(self.unit_blocks)}, not "
                f"{samples.shape[1]}; use the feature and settings that made these."
            )
        if len(samples) < 2:
            raise ValueError(f"Cannot learn from {len(samples)} vectors; give at least two.")
        self.mean_ = samples.values.mean(axis=0, dtype=np.float64).astype(np.float32)
        if self.pca is not None:
            rank = samples.span.coordinates.shape[1]
            axes = samples.span.lift(np.eye(rank, min(rank, self.pca)))
            self.components_ = axes.astype(np.float32)
        return self

    def transform(self, X: np.ndarray | Samples) -> np.ndarray:
        """(n, d) features as (n, d) or (n, components) float32 vectors."""
        values = as_matrix(X)
        if values.shape[1] != len(self.mean_):
            raise ValueError(
                f"The matcher was fitted on vectors of length {len(self.mean_)}, not "
                f"{values.shape[1]}; use the feature that it was fitted with."
            )
        length = len(self.mean_) if self.pca is None else self.components_.shape[1]
        vectors = np.empty((len(values), length), np.float32)
        for rows in blocks(*values.shape):
            centred = values[rows] - self.mean_
            vectors[rows] = centred if self.pca is None else centred @ self.components_
        if self.unit_blocks:
            edges = np.cumsum(self.unit_blocks)[:-1] if self.pca is None else 1
            for block in np.split(vectors, edges, axis=1):
                block /= lengths(block)[:, None]
        return vectors
