"""The layout of Market-1501, within what the loaders of torchreid and fast-reid accept."""

import logging
import re
from pathlib import Path

import numpy as np

from pipeline.datasets.images import PAIRED, Images
from pipeline.datasets.layout import (
    GALLERY,
    PROBE,
    QUERY_RULE,
    TRAIN,
    Layout,
    draw_training,
    with_queries,
)

log = logging.getLogger(__name__)

FOLDERS = {TRAIN: "bounding_box_train", PROBE: "query", GALLERY: "bounding_box_test"}
MAX_CAMERAS, MAX_PEOPLE = 6, 1501  # both loaders assert these
DISTRACTOR = 0


def check_place(folder: Path) -> None:
    """Both loaders take the first thing in an image's whole path that looks like a label."""
    if found := re.search(r"[-\d]+_c\d", str(folder.absolute())):
        log.warning(
            f"torchreid and fast-reid would read {found[0]!r}, in the path of {folder}, as the "
            "person and camera of every image. Move the dataset before giving it to them."
        )


def market_layout(images: Images, seed: int) -> Layout:
    if len(images.cameras) > MAX_CAMERAS:
        raise ValueError(
            f"Market-1501's loaders take up to {MAX_CAMERAS} cameras, not "
            f"{len(images.cameras)}. Give --msmt17, which has no limit, or choose with --camera."
        )
    rows = images.rows
    paired = np.unique(rows["identity"][rows["kind"] == PAIRED])
    trained, halved = draw_training(images, paired, seed)
    if len(paired) > MAX_PEOPLE:
        log.warning(
            f"The loaders of this layout take up to {MAX_PEOPLE} people, so "
            f"{len(paired) - MAX_PEOPLE} of the {len(paired)} are exported as distractors. "
            "To keep them all, give --msmt17."
        )
        paired = np.sort(np.random.RandomState(seed).permutation(paired)[:MAX_PEOPLE])
    named = np.isin(rows["identity"], paired)
    people = np.where(named, np.searchsorted(paired, rows["identity"]) + 1, DISTRACTOR)
    roles = np.where(named & np.isin(rows["identity"], trained), TRAIN, GALLERY)

    rows, people, roles = with_queries(rows, people, roles, named)

    def path(at: int) -> str:
        row = rows[at]
        name = f"{people[at]:04}_c{row['camera'] + 1}s{row['clip']}_{row['frame']:06}_{at + 1:02}"
        return f"{FOLDERS[roles[at]]}/{name}.jpg"

    protocol = QUERY_RULE.format(halved=halved, distractor=DISTRACTOR)
    return Layout("market", rows, people, roles, np.arange(len(images.cameras)) + 1, path, protocol)
