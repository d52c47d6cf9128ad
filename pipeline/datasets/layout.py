"""What the layouts share: who trains, and a list of files with their labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.datasets.images import PAIRED, Images

ROLES = ("train", "probe", "gallery", "unused")
TRAIN, PROBE, GALLERY, UNUSED = range(len(ROLES))
QUERY_RULE = (
    "Training uses {halved}. Each other paired person's best image in each camera is a query. "
    "A query's own person in its own camera does not count. Unpaired people, unlabelled tracks "
    "and false detections are distractors, numbered {distractor:04}."
)


@dataclass(frozen=True, eq=False)
class Layout:
    """The files of a dataset, in order. Each array has an entry for each file.

    Attributes:
        cameras: The number that the layout gives each of the site's cameras.
        path: A file's place in the folder, from its position.
        protocol: Sentences for the card.
    """

    name: str
    rows: np.ndarray
    people: np.ndarray
    roles: np.ndarray
    cameras: np.ndarray
    path: Callable[[int], str]
    protocol: str


def home_clips(rows: np.ndarray) -> np.ndarray:
    """For each identity, the clip that has most of its images."""
    visits, images = np.unique(np.c_[rows["identity"], rows["clip"]], axis=0, return_counts=True)
    visits = visits[np.lexsort((-images, visits[:, 0]))]
    return visits[np.unique(visits[:, 0], return_index=True)[1], 1]


def draw_training(images: Images, testable: np.ndarray, seed: int) -> tuple[np.ndarray, str]:
    """The paired identities of half of the clips, or else half of them, and which it was.

    Those that are `testable` are halved apart from the rest, so that the test side has some.
    """
    paired = np.unique(images.rows["identity"][images.rows["kind"] == PAIRED])
    units, halved = home_clips(images.rows)[paired], "the paired people of half of the clips"
    if len(np.unique(units)) < 2:
        units, halved = paired, "half of the paired people"
    # RandomState's draws are frozen, so a seed means the same under every NumPy.
    order = np.random.RandomState(seed).permutation(np.unique(units))
    order = order[np.argsort(~np.isin(order, units[np.isin(paired, testable)]), kind="stable")]
    return paired[np.isin(units, order[1::2])], halved


def with_queries(
    rows: np.ndarray, people: np.ndarray, roles: np.ndarray, named: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first three, sorted, with a query for each `named` test person in each camera.

    A query stays in the gallery too: it may be all that another camera's query has to find.
    """
    tested = np.flatnonzero(named & (roles == GALLERY))
    tested = tested[np.argsort(-rows["quality"][tested], kind="stable")]
    queries = tested[np.unique(np.c_[people, rows["camera"]][tested], axis=0, return_index=True)[1]]
    chosen, roles = np.r_[np.arange(len(rows)), queries], np.r_[roles, [PROBE] * len(queries)]
    order = np.lexsort((rows["camera"][chosen], people[chosen], roles))
    return rows[chosen[order]], people[chosen[order]], roles[order]
