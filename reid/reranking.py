"""k-reciprocal re-ranking: Zhong, Zheng, Cao and Li, "Re-ranking person re-identification with
k-reciprocal encoding", CVPR 2017.

Two vectors are alike if they have the same mutual neighbours. Each vector has a few dozen of those,
so its encoding is a sparse row, and distances pass through a block at a time. Time grows with the
square of the number of vectors, but memory only in proportion.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from reid.metrics.l2 import L2
from reid.metrics.pairwise import blocks
from reid.rankers.base import Compare

BLOCK_DISTANCES = 2**23
CHUNK_VALUES = 2**21
"""The size of the arguments of one comparison, which bounds the copies that it makes."""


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
    space = _Space(np.asarray(probes), np.asarray(gallery), compare or L2().compare, count)
    encodings = space.encode(_expanded_mutual(space.nearest, neighbours))
    averaged = _graph(space.nearest[:, :expansion]) @ encodings / min(expansion, len(space.nearest))
    probe_encodings, holders = averaged[: len(probes)], averaged[len(probes) :].T.tocsr()

    for own in space.row_blocks(len(probes)):
        block = original_weight * space.scaled(space.compare_to(own, gallery), own)
        for probe, row in zip(own, block, strict=True):
            row += (1 - original_weight) * _jaccard(probe_encodings, probe, holders)
        yield block


class _Space:
    """Probes and gallery, numbered as one list but not copied into one.

    Each vector has its nearest neighbours, itself first, and the range of its distances.
    """

    def __init__(
        self, probes: np.ndarray, gallery: np.ndarray, compare: Compare, neighbours: int
    ) -> None:
        self.probes, self.gallery, self.compare = probes, gallery, compare
        count = len(probes) + len(gallery)
        self.nearest = np.empty((count, min(neighbours, count)), np.int32)
        self.lowest, self.range = np.empty((2, count, 1), np.float32)
        for rows in self.row_blocks(count):
            distances = self.compare_to(rows, probes, gallery)
            self.lowest[rows] = distances.min(axis=1, keepdims=True)
            self.range[rows] = distances.max(axis=1, keepdims=True) - self.lowest[rows]
            if not np.isfinite(self.range[rows]).all():
                raise ValueError("Some distances are NaN or infinite; check the vectors.")
            for index, row in zip(rows, distances, strict=True):
                row[index] = -np.inf
                self.nearest[index] = _smallest(row, self.nearest.shape[1])
        self.range[self.range == 0] = 1

    def row_blocks(self, count: int) -> list[np.ndarray]:
        rows = np.arange(count)
        return [rows[part] for part in blocks(count, len(self.nearest), BLOCK_DISTANCES)]

    def take(self, rows: np.ndarray) -> np.ndarray:
        """The vectors with these numbers, which must ascend."""
        split = rows.searchsorted(len(self.probes))
        return np.vstack([self.probes[rows[:split]], self.gallery[rows[split:] - len(self.probes)]])

    def compare_to(self, rows: np.ndarray, *sides: np.ndarray) -> np.ndarray:
        vectors = self.take(rows)
        length = vectors.shape[1]
        chunks = (side[part] for side in sides for part in blocks(len(side), length, CHUNK_VALUES))
        return np.hstack([self.compare(vectors, chunk) for chunk in chunks], dtype=np.float32)

    def scaled(self, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Squared, after scaling each row's range to 0…1, which also suits signed distances."""
        return np.square((distances - self.lowest[rows]) / self.range[rows], dtype=np.float32)

    def encode(self, members: csr_array) -> csr_array:
        """Weight each row's members, itself among them, by their closeness, summing to 1."""
        members.sort_indices()
        weights = []
        for row, columns in enumerate(np.split(members.indices, members.indptr[1:-1])):
            vectors, own = self.take(columns), columns == row
            closeness = np.exp(-self.scaled(self.compare(vectors[own], vectors), columns[own])[0])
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
