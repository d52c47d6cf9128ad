"""Feature vectors on disk, in chunks that are computed once and then read by every job."""

import json
import time
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmark.datasets import Dataset
from benchmark.datasets.images import ImageSource, LazyImages
from benchmark.grid.combinations import FeatureChoice
from benchmark.grid.keys import describing_code, digest, digest_bytes
from benchmark.pooling import Pool, joined
from benchmark.splits import Split
from reid.atomic import replacing, write_atomically
from reid.features import Feature

CHUNK_IMAGES = 320


@dataclass(frozen=True)
class FeatureTable:
    """The vectors of all of a dataset's images, as `.npy` files of `CHUNK_IMAGES` rows."""

    chunks: tuple[Path, ...]

    def take(self, images: np.ndarray) -> np.ndarray:
        chunk_numbers, rows = np.divmod(images, CHUNK_IMAGES)
        length = np.load(self.chunks[0], mmap_mode="r").shape[1]
        vectors = np.empty((len(images), length), np.float32)
        for number in np.unique(chunk_numbers):
            wanted = chunk_numbers == number
            vectors[wanted] = np.load(self.chunks[number], mmap_mode="r")[rows[wanted]]
        return vectors

    def describe_seconds(self) -> float | None:
        """How long the chunks took to compute, whenever that was; None if precomputed."""
        notes = [chunk.with_suffix(".json") for chunk in self.chunks]
        try:
            return sum(json.loads(note.read_bytes())["seconds"] for note in notes)
        except FileNotFoundError, ValueError:
            return None


@dataclass(frozen=True, eq=False)
class DescribeTask:
    """Fits a feature if it learns, and writes chunks."""

    feature: Feature
    chunks: dict[Path, Sequence[ImageSource]]
    training: tuple[Sequence[ImageSource], np.ndarray] | None = None

    def __call__(self, threads: int) -> None:
        feature = copy(self.feature)
        feature.n_jobs = threads
        if self.training:
            feature = feature.fit(LazyImages(self.training[0]), self.training[1])
        for path, sources in self.chunks.items():
            if _is_whole(path):
                continue
            images = [source.read() for source in sources]
            feature.transform(images[:1])  # so that compiling is not timed
            started = time.perf_counter()
            vectors = np.asarray(feature.transform(images), np.float32)
            note = {"seconds": time.perf_counter() - started}
            if vectors.ndim != 2 or len(vectors) != len(images):
                raise ValueError(
                    f"{type(feature).__name__} made an array of shape {vectors.shape} from "
                    f"{len(images)} images; return one row per image."
                )
            write_atomically(path.with_suffix(".json"), json.dumps(note))
            _save(path, vectors)


class FeatureStore:
    """Says where one dataset's vectors are in the cache, and what remains to compute."""

    def __init__(self, dataset: Dataset, cache: Path, pool: Pool) -> None:
        self._dataset, self._pool = dataset, pool
        self._folder = cache / "features"
        count = len(dataset.entries)
        self._spans = [slice(at, at + CHUNK_IMAGES) for at in range(0, count, CHUNK_IMAGES)]

    def tables(self, choice: FeatureChoice, splits: Sequence[Split]) -> list[FeatureTable]:
        """The table of each split: the same one, unless the feature learns."""
        if len(choice.matrices) == 1:
            return [self._import(choice.matrices[0])] * len(splits)
        if choice.matrices:
            if len(choice.matrices) < len(splits):
                raise ValueError(
                    f"{choice.name} has features for {len(choice.matrices)} splits, not "
                    f"{len(splits)}; give the partition that they were made for."
                )
            return [self._import(matrix) for matrix in choice.matrices[: len(splits)]]
        key = digest(choice.feature, describing_code())
        if not choice.feature.needs_fit:
            return [self._table(key)] * len(splits)
        if choice.feature.learns_from_pool:
            key = digest(key, self._pool.key)
        images_of, people = self._dataset.records.images_of, self._dataset.people
        return [self._table(digest(key, self.contents, people, images_of(s.train))) for s in splits]

    def tasks(self, feature: Feature, table: FeatureTable, split: Split) -> list[DescribeTask]:
        missing = {
            path: self._dataset.images[span]
            for path, span in zip(table.chunks, self._spans, strict=True)
            if not _is_whole(path)
        }
        if not missing or not feature.needs_fit:
            return [DescribeTask(feature, {path: images}) for path, images in missing.items()]
        rows = self._dataset.records.images_of(split.train)
        training = [self._dataset.images[row] for row in rows], self._dataset.people[rows]
        if feature.learns_from_pool:
            training = joined([training, *self._pool.training_sets])
        return [DescribeTask(feature, dict(missing), training)]

    @cached_property
    def contents(self) -> list[str]:
        """A digest of each chunk's images."""
        images = self._dataset.images
        return [digest_bytes(image.content() for image in images[span]) for span in self._spans]

    def _table(self, key: str) -> FeatureTable:
        return FeatureTable(tuple(self._folder / f"{digest(key, c)}.npy" for c in self.contents))

    def _import(self, matrix: np.ndarray) -> FeatureTable:
        order, chunks = self._dataset.source_rows, []
        for span in self._spans:
            vectors = np.ascontiguousarray(matrix[span if order is None else order[span]], "f4")
            chunks.append(self._folder / f"{digest(vectors)}.npy")
            if not _is_whole(chunks[-1]):
                _save(chunks[-1], vectors)
        return FeatureTable(tuple(chunks))


def _is_whole(chunk: Path) -> bool:
    """A power cut or a half-copied cache can leave a file short, although we write atomically."""
    try:
        np.lib.format.open_memmap(chunk, mode="r")
    except FileNotFoundError, ValueError, EOFError:
        return False
    return True


def _save(path: Path, vectors: np.ndarray) -> None:
    with replacing(path) as draft:
        np.save(draft, vectors)
