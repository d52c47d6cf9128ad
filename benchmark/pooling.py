"""The training people of several datasets as one set, with no test person and nobody twice."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmark.datasets import DISTRACTOR, Dataset, load_dataset
from benchmark.datasets.catalogue import find_info
from benchmark.datasets.images import ImageSource
from benchmark.grid.keys import digest, digest_bytes
from benchmark.splits import make_splits

logger = logging.getLogger(__name__)

type TrainingSet = tuple[list[ImageSource], np.ndarray]  # images, and the person in each
type Datasets = Sequence[str | Path | Dataset]

SAME_PEOPLE = {"cuhk01", "cuhk02"}  # CUHK02's first camera pair, in other files by other numbers


def load_datasets(given: Datasets, root: str | Path | None) -> list[Dataset]:
    """`root` holds those given by name; a manifest's paths start from its own folder."""
    return [
        one
        if isinstance(one, Dataset)
        else load_dataset(one, root if isinstance(one, str) and find_info(one) else None)
        for one in ([given] if isinstance(given, str | Path | Dataset) else given)
    ]


def joined(sets: Iterable[TrainingSet]) -> TrainingSet:
    """One set, in which each one's people keep apart from the others'."""
    images: list[ImageSource] = []
    people = [np.empty(0, int)]
    for more, theirs in sets:
        people.append(np.unique(theirs, return_inverse=True)[1] + len(images))
        images += more
    return images, np.concatenate(people)


def strangers(dataset: Dataset, records: np.ndarray, seen: set[str]) -> TrainingSet:
    """The labelled images of those records, less everyone who has an image in `seen`.

    The camera pairs of WARD, RAiD and SAIVT share a camera, so shared people share images.
    The whole dataset's images are then added to `seen`.
    """
    digests = image_digests(dataset)
    known = dataset.people[[image in seen for image in digests]]
    seen.update(digests)
    rows = dataset.records.images_of(records)
    rows = rows[~np.isin(dataset.people[rows], [DISTRACTOR, *known])]
    if len(known):
        logger.warning(f"Left out {len(set(known))} of {dataset.name}'s people, who are elsewhere.")
    return [dataset.images[row] for row in rows], dataset.people[rows]


def image_digests(dataset: Dataset) -> list[str]:
    return [digest_bytes([image.content()]) for image in dataset.images]


class Pool:
    """What other datasets add to a network's training: the training people of their first split."""

    def __init__(self, scored: Dataset, others: Sequence[Dataset], seed: int) -> None:
        if any({scored.name, other.name} == SAME_PEOPLE for other in others):
            raise ValueError(
                "CUHK01's people are in CUHK02 too, so a network would be tested on people whom it "
                "learned from. Pool other datasets."
            )
        self._scored, self._others, self._seed = scored, others, seed
        self.label = "".join(f"+{other.name}" for other in others)

    @cached_property
    def training_sets(self) -> list[TrainingSet]:
        seen = set(image_digests(self._scored)) if self._others else set()
        return [
            strangers(other, make_splits(other, seed=self._seed)[0][0].train, seen)
            for other in self._others
        ]

    @cached_property
    def key(self) -> str:
        images, people = joined(self.training_sets)
        return digest(digest_bytes(image.content() for image in images), people)
