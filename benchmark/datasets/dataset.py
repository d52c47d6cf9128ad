"""Labelled images in record order, whatever layout they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmark.datasets.catalogue import DatasetInfo, Protocol
from benchmark.datasets.images import ImageSource

DISTRACTOR = -1
TRAIN, PROBE, GALLERY, TRAIN_AND_GALLERY = "train", "probe", "gallery", "train and gallery"


class Entry(NamedTuple):
    """One image as a reader finds it."""

    image: ImageSource | None
    person: int
    camera: int
    role: str = ""


@dataclass
class Listing:
    """What a reader returns: entries in record order, and test people if its files fix them."""

    entries: list[Entry]
    test_people: list[np.ndarray] = field(default_factory=list)
    info: DatasetInfo | None = None  # if it is another dataset in the same layout


@dataclass(frozen=True, eq=False)
class Records:
    """The units that are split and ranked: images, or for multi-shot data sets of frames.

    Record i holds the images `starts[i]:starts[i + 1]`.
    """

    people: np.ndarray
    cameras: np.ndarray
    roles: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.people)

    def images_of(self, records: np.ndarray) -> np.ndarray:
        sizes = self.sizes(records)
        return np.repeat(self.starts[records] - sizes.cumsum() + sizes, sizes) + np.arange(
            sizes.sum()
        )

    def sizes(self, records: np.ndarray) -> np.ndarray:
        return self.starts[records + 1] - self.starts[records]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with a person and a camera each. People numbered `DISTRACTOR` match nobody."""

    name: str
    protocol: Protocol
    entries: Sequence[Entry]
    folder: Path
    info: DatasetInfo | None = None  # None for users' own data
    test_people: Sequence[np.ndarray] = ()
    source_rows: np.ndarray | None = None  # where the user listed each image, if we reordered

    @property
    def has_images(self) -> bool:
        return self.entries[0].image is not None

    @cached_property
    def images(self) -> list[ImageSource]:
        if not self.has_images:
            raise ValueError(
                f"{self.name} lists no images, so no feature can be computed from it. "
                "Add an image column, or pass precomputed features with --feature FILE.npy."
            )
        return [entry.image for entry in self.entries if entry.image is not None]

    @cached_property
    def people(self) -> np.ndarray:
        return np.array([entry.person for entry in self.entries])

    @cached_property
    def cameras(self) -> np.ndarray:
        return np.array([entry.camera for entry in self.entries])

    @cached_property
    def records(self) -> Records:
        roles = np.array([entry.role for entry in self.entries])
        first = np.arange(len(roles))
        if self.protocol.multi_shot:
            changes = [label[1:] != label[:-1] for label in (self.people, self.cameras, roles)]
            alone = self.people[1:] == DISTRACTOR
            first = np.flatnonzero(np.r_[True, np.any(changes, axis=0) | alone])
        starts = np.append(first, len(roles))
        return Records(self.people[first], self.cameras[first], roles[first], starts)

    def counts(self) -> dict[str, int]:
        return {
            "people": len(np.unique(self.people[self.people != DISTRACTOR])),
            "images": len(self.entries),
            "cameras": len(np.unique(self.cameras)),
        }
