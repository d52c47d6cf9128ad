"""Feature vectors that remember what has been computed from them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reid.metrics.pairwise import products, squared_norms
from reid.metrics.span import Span, nothing_to_learn

LARGEST_SHARED_POOL = 4096  # beyond this, a pairwise matrix passes 128 MB and is not kept

type PairFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


def as_matrix(X: ArrayLike) -> np.ndarray:
    """X as a float32 or float64 matrix with one vector a row."""
    values = np.asarray(X)
    if values.ndim != 2 or values.shape[1] == 0 or values.dtype.kind not in "biuf":
        raise ValueError(
            f"Expected numbers of shape (vectors, length), not {values.dtype} of shape "
            f"{values.shape}; pass a single vector as x[None]."
        )
    return values if values.dtype == np.float32 else values.astype(np.float64, copy=False)


class Samples:
    """Vectors (n, d) whose pairwise matrices and span are computed once.

    Indexing selects rows, and every selection reads its matrices from the pool that it came from.
    The array is not copied, so leave it unchanged while this object is in use.

    >>> pool = Samples([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
    >>> pool[[0, 1]].pairwise(products, pool[[2]]).tolist()
    [[0.0], [2.0]]
    """

    def __init__(self, X: ArrayLike) -> None:
        self._all = as_matrix(X)
        self._rows = np.arange(len(self._all))
        self._matrices: dict[PairFunction, np.ndarray] = {}
        finite = np.isfinite(self._all).all(axis=1)
        if not finite.all():
            raise ValueError(
                f"Vector {finite.argmin()} holds NaN or infinity; remove it or replace the values."
            )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: Any) -> Samples:
        chosen = np.atleast_1d(self._rows[rows])
        if np.array_equal(chosen, self._rows):
            return self
        selection = object.__new__(Samples)
        selection._all, selection._matrices, selection._rows = self._all, self._matrices, chosen
        return selection

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self._all.shape[1]

    @cached_property
    def values(self) -> np.ndarray:
        """The vectors (n, d), as float32 or float64."""
        if len(self) and (np.diff(self._rows) == 1).all():
            return self._all[self._rows[0] : self._rows[-1] + 1]
        return self._all[self._rows]

    @cached_property
    def squared_norms(self) -> np.ndarray:
        return squared_norms(self.values)

    @cached_property
    def sums(self) -> np.ndarray:
        return self.values.sum(axis=1, dtype=np.float64)

    @cached_property
    def smallest(self) -> float:
        return float(self.values.min())

    @cached_property
    def spread(self) -> float:
        """The root-mean-square distance from the mean."""
        return float(np.sqrt(self.values.var(axis=0, dtype=np.float64).sum()))

    @cached_property
    def span(self) -> Span:
        """The principal axes of these vectors."""
        count, length = self.shape
        return Span(self.values, self.pairwise(products, self) if count < length else None)

    def check_varied(self) -> None:
        if all(np.array_equal(vector, self.values[0]) for vector in self.values):
            raise nothing_to_learn(len(self))

    def pairwise(self, function: PairFunction, other: Samples) -> np.ndarray:
        """`function(self.values, other.values)`, as a new array that the caller may overwrite."""
        if other._matrices is not self._matrices or len(self._all) > LARGEST_SHARED_POOL:
            return function(self.values, other.values)
        if function not in self._matrices:
            self._matrices[function] = function(self._all, self._all)
        return self._matrices[function][np.ix_(self._rows, other._rows)]


def as_samples(X: ArrayLike | Samples) -> Samples:
    return X if isinstance(X, Samples) else Samples(X)
