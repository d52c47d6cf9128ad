"""k-reciprocal re-ranking: Zhong, Zheng, Cao and Li, "Re-ranking person re-identification with
k-reciprocal encoding", CVPR 2017.

Two vectors are alike if they have the same mutual neighbours. Each vector has a few dozen of those,
so its encoding is a sparse row, and distances pass through a block at a time. Time grows with the
square of the number of vectors, but memory only in proportion.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from reid.metrics.l2 import L2
from reid.metrics.pairwise import blocks

BLOCK_DISTANCES = 2**23

Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]


def rerank(
    probes: np.ndarray,
    gallery: np.ndarray,
    compare: Compare | None = None,
    neighbours: int = 20,
    expansion: int = 6,
    original_weight: float = 0.3,
) -> np.ndarray:
    """Re-ranked (P, G) float32 distances, from 0 to 1, between (P, k) and (G, k) vectors.

    It helps when the gallery shows each person many times.

    Args:
        compare: The distance between vectors, such as `Matcher.compare`; Euclidean by default.
        neighbours: How many nearest neighbours may be mutual (the paper's k₁).
        expansion: How many of the nearest encodings are averaged, a vector's own included (k₂).
        original_weight: The share of the original distance in the result (λ).

    >>> gallery = np.array([[0.0], [0.1], [5.0], [5.1]])
    >>> rerank(np.array([[4.9]]), gallery, neighbours=2, expansion=1).argmin().item()
    2
    """
    distances = np.empty((len(probes), len(gallery)), np.float32)
    start = 0
    for block in rerank_blocks(probes, gallery, compare, neighbours, expansion, original_weight):
        distances[start : start + len(block)] = block
        start += len(block)
    return distances


def rerank_blocks(
    probes: np.ndarray,
    gallery: np.ndarray,
    compare: Compare | None = None,
    neighbours: int = 20,
    expansion: int = 6,
    original_weight: float = 0.3,
) -> Iterator[np.ndarray]:
    """The rows of `rerank`, a block at a time, which is a form that `reid.scores.score` takes."""
    if min(neighbours, expansion) < 1 or not 0 <= original_weight <= 1:
        raise ValueError(
            "neighbours and expansion count from 1, and original_weight is from 0 to 1; "
            f"got {neighbours}, {expansion} and {original_weight}."
        )
    if np.ndim(probes) != 2 or np.shape(probes)[1:] != np.shape(gallery)[1:]:
        raise ValueError(
            f"Cannot re-rank probes of shape {np.shape(probes)} in a gallery of shape "
            f"{np.shape(gallery)}; give both as (n, k) vectors from one matcher."
        )
    if not len(probes) or not len(gallery):
        return
    count = max(neighbours + 1, expansion)
    space = _Space(np.concatenate([probes, gallery]), compare or L2().compare, count)
    encodings = space.encode(_expanded_mutual(space.nearest, neighbours))
    averaged = _graph(space.nearest[:, :expansion]) @ encodings / min(expansion, len(space.nearest))
    probe_encodings, holders = averaged[: len(probes)], averaged[len(probes) :].T.tocsr()

    for rows in blocks(len(probes), len(gallery), BLOCK_DISTANCES):
        own = np.arange(len(probes))[rows]
        block = original_weight * space.distances(own, slice(len(probes), None))
        for probe, row in zip(own, block, strict=True):
            row += (1 - original_weight) * _jaccard(probe_encodings, probe, holders)
        yield block


class _Space:
    """The vectors, each with its nearest neighbours (itself first) and range of distances."""

    def __init__(self, vectors: np.ndarray, compare: Compare, count: int) -> None:
        self.vectors, self.compare = vectors, compare
        count = min(count, len(vectors))
        self.nearest = np.empty((len(vectors), count), np.int32)
        self.lowest, self.range = np.empty((2, len(vectors), 1), np.float32)
        for rows in blocks(len(vectors), len(vectors), BLOCK_DISTANCES):
            distances = compare(vectors[rows], vectors)
            self.lowest[rows] = distances.min(axis=1, keepdims=True)
            self.range[rows] = distances.max(axis=1, keepdims=True) - self.lowest[rows]
            if not np.isfinite(self.range[rows]).all():
                raise ValueError("Some distances are NaN or infinite; check the vectors.")
            np.fill_diagonal(distances[:, rows], -np.inf)
            for index, row in enumerate(distances, rows.start):
                self.nearest[index] = _smallest(row, count)
        self.range[self.range == 0] = 1

    def distances(self, rows: np.ndarray | slice, columns: np.ndarray | slice) -> np.ndarray:
        """Squared, after scaling each row's range to 0…1, which also suits signed distances."""
        distances = self.compare(self.vectors[rows], self.vectors[columns])
        return np.square((distances - self.lowest[rows]) / self.range[rows], dtype=np.float32)

    def encode(self, members: csr_array) -> csr_array:
        """Weight each row's members by their closeness, summing to 1."""
        weights = []
        for row, columns in enumerate(np.split(members.indices, members.indptr[1:-1])):
            closeness = np.exp(-self.distances(slice(row, row + 1), columns)[0])
            weights.append(closeness / closeness.sum())
        return csr_array((np.concatenate(weights), members.indices, members.indptr), members.shape)


def _smallest(row: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of a stable argsort, after a sample has ruled out most of the row."""
    sample = row[:: max(1, min(16, len(row) // count))]
    candidates = np.flatnonzero(row <= np.partition(sample, count - 1)[count - 1])
    return candidates[np.argsort(row[candidates], kind="stable")[:count]]


def _graph(nearest: np.ndarray) -> csr_array:
    """The (n, n) matrix with a 1 from each vector to each of its listed neighbours."""
    count, width = nearest.shape
    ones = np.ones(nearest.size, np.float32)
    return csr_array((ones, nearest.flatten(), np.arange(count + 1) * width), (count, count))


def _expanded_mutual(nearest: np.ndarray, neighbours: int) -> csr_array:
    """Each vector's mutual neighbours, joined by theirs where over two thirds are already in."""
    wide, close = (_graph(nearest[:, : k + 1]) for k in (neighbours, round(neighbours / 2)))
    mutual, close_mutual = wide * wide.T, close * close.T
    joining = (mutual @ close_mutual) * mutual
    joining.data = np.float32(3 * joining.data > 2 * close_mutual.sum(axis=1)[joining.indices])
    joining.eliminate_zeros()
    return mutual + joining @ close_mutual


def _jaccard(encodings: csr_array, row: int, holders: csr_array) -> np.ndarray:
    """1 − Σmin/Σmax from one encoding to all those in `holders`, which has them as columns."""
    entries = slice(*encodings.indptr[row : row + 2])
    theirs = holders[encodings.indices[entries]]
    ours = np.repeat(encodings.data[entries], np.diff(theirs.indptr))
    shared = np.bincount(theirs.indices, np.minimum(ours, theirs.data), holders.shape[1])
    return np.maximum(1 - shared / (2 - shared), 0)
