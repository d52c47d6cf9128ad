"""Hands a matcher the features of records, sharing what can be shared.

A worker keeps the vectors of the feature that it is working on as one `Samples` pool, so that their
Gram and χ² matrices serve every split and learner. Datasets too large for that are read from the
cache a block at a time.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import Records
from benchmark.grid.features import FeatureTable
from benchmark.grid.keys import digest
from reid import Matcher
from reid.metrics import Samples
from reid.metrics.samples import LARGEST_SHARED_POOL

BLOCK_ROWS = 4096
LARGEST_IN_MEMORY = 1 << 30  # bytes of embedded vectors; more go to a temporary file


class ImageVectors:
    """Single-shot data: a record is one vector."""

    def __init__(self, table: FeatureTable, count: int) -> None:
        self._table = table
        self._pool = Samples(table.take(np.arange(count))) if count <= LARGEST_SHARED_POOL else None

    def samples(self, records: np.ndarray) -> Samples:
        return Samples(self._table.take(records)) if self._pool is None else self._pool[records]

    def embed(self, matcher: Matcher, records: np.ndarray, cameras: np.ndarray) -> np.ndarray:
        embedded = np.empty((0, 0), np.float32)
        for start in range(0, len(records), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = matcher.embed(self.samples(records[rows]), cameras[rows])
            if start == 0:
                embedded = _allocate((len(records), block.shape[1]), self._table.chunks[0].parent)
            embedded[rows] = block
        return embedded


class SetVectors:
    """Multi-shot data: a record is a set, pooled by the ranker; it trains as one mean vector."""

    def __init__(self, table: FeatureTable, records: Records, matcher: Matcher) -> None:
        self._sets = [
            matcher.pool([table.take(np.arange(start, stop))])[0]
            for start, stop in zip(records.starts[:-1], records.starts[1:], strict=True)
        ]
        self._means = Samples(np.array([vectors.mean(axis=0) for vectors in self._sets]))

    def samples(self, records: np.ndarray) -> Samples:
        return self._means[records]

    def embed(self, matcher: Matcher, records: np.ndarray, cameras: np.ndarray) -> list[np.ndarray]:
        if all(len(vectors) == 1 for vectors in self._sets):
            return list(matcher.embed(self._means[records], cameras)[:, None])
        return matcher.embed_sets([self._sets[record] for record in records], cameras)


_latest: dict[str, ImageVectors | SetVectors] = {}


def vectors_for(
    table: FeatureTable, records: Records, multi_shot: bool, matcher: Matcher
) -> ImageVectors | SetVectors:
    pooling = matcher.ranker.pooling if multi_shot else None
    key = digest([chunk.as_posix() for chunk in table.chunks], records.starts, pooling)
    if (vectors := _latest.get(key)) is None:
        forget_vectors()
        vectors = _latest[key] = (
            SetVectors(table, records, matcher) if multi_shot else ImageVectors(table, len(records))
        )
    return vectors


def forget_vectors() -> None:
    _latest.clear()


def _allocate(shape: tuple[int, int], folder: Path) -> np.ndarray:
    if 4 * shape[0] * shape[1] <= LARGEST_IN_MEMORY:
        return np.empty(shape, np.float32)
    with tempfile.TemporaryFile(dir=folder) as file:
        return np.memmap(file, np.float32, "w+", shape=shape)
