"""What every ranker shares: its contract, and the checks on its input."""

from collections.abc import Callable, Sequence

import numpy as np

from reid.estimator import Estimator

type Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Ranker(Estimator):
    """Reduces each set to a few representatives (`pool`), then compares sets of those."""

    needs_projection = False
    """Whether it does its own Euclidean geometry, and so needs a metric that `projects`."""

    def pool(self, vectors: np.ndarray) -> np.ndarray:
        """The (m, d) representatives of (n, d) vectors. Pooling them again changes nothing."""
        raise NotImplementedError

    @property
    def pooling(self) -> str:
        """Equal for rankers that pool alike, which can share pooled sets and a fitted metric."""
        return repr(self)

    def distances(
        self,
        probe_sets: Sequence[np.ndarray],
        gallery_sets: Sequence[np.ndarray],
        compare: Compare | None = None,
    ) -> np.ndarray:
        """The (probe sets, gallery sets) distances between lists of (n_i, k) arrays.

        `compare` gives distances between single vectors, Euclidean by default. Rankers with
        `needs_projection` do not use it.
        """
        sets = [self.pool(vectors) for vectors in checked_sets([*probe_sets, *gallery_sets])]
        probes, gallery = sets[: len(probe_sets)], sets[len(probe_sets) :]
        if not probes or not gallery:
            return np.empty((len(probes), len(gallery)))
        return self._distances(probes, gallery, compare)

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        """As `distances`, for pooled sets, of which there is at least one on each side."""
        raise NotImplementedError


def checked_sets(sets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The sets as arrays, each known to hold finite vectors of one length."""
    arrays = [np.asarray(vectors) for vectors in sets]
    for vectors in arrays:
        if vectors.ndim != 2 or vectors.size == 0:
            raise ValueError(
                f"A set has shape {vectors.shape}; give each set as an (n, k) array "
                "with at least one vector."
            )
        if vectors.shape[1] != arrays[0].shape[1]:
            raise ValueError(
                f"The sets mix vectors of length {arrays[0].shape[1]} and {vectors.shape[1]}; "
                "describe them all with one matcher."
            )
        if not np.isfinite(vectors).all():
            raise ValueError("A set holds NaN or infinite values; check its features.")
    return arrays
