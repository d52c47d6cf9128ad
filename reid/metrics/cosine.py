"""The cosine distance, for features whose length says little."""

import numpy as np

from reid.metrics.base import Metric
from reid.metrics.pairwise import cosine, lengths
from reid.metrics.samples import Samples


class Cosine(Metric):
    """One minus the cosine of the angle, from 0 to 2; a zero vector is at 1 from everything.

    `transform` scales to unit length. `compare` does not rely on that, so vectors may be averaged
    or centred in between.

    >>> Cosine().distances([[2, 0]], [[5, 0], [0, 3]]).tolist()
    [[0.0, 1.0]]
    """

    needs_fit = False

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        return samples.values / lengths(samples.values)[:, None]

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return cosine(A, B)
