"""The layout of Market-1501, within what the loaders of torchreid and fast-reid accept."""

import logging
import re
from pathlib import Path

import numpy as np

from pipeline.datasets.images import PAIRED, Images
from pipeline.datasets.layout import GALLERY, PROBE, TRAIN, Layout, draw_training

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
            f"The loaders of torchreid and fast-reid take up to {MAX_CAMERAS} cameras, not "
            f"{len(images.cameras)}. Choose some with --camera, or use `retrace export airport`."
        )
    rows = images.rows
    paired = np.unique(rows["identity"][rows["kind"] == PAIRED])
    trained, halved = draw_training(images, paired, seed)
    if len(paired) > MAX_PEOPLE:
        log.warning(
            f"The loaders of this layout take up to {MAX_PEOPLE} people, so "
            f"{len(paired) - MAX_PEOPLE} of the {len(paired)} are exported as distractors."
        )
        paired = np.sort(np.random.RandomState(seed).permutation(paired)[:MAX_PEOPLE])
    named = np.isin(rows["identity"], paired)
    people = np.where(named, np.searchsorted(paired, rows["identity"]) + 1, DISTRACTOR)
    roles = np.where(named & np.isin(rows["identity"], trained), TRAIN, GALLERY)

    # A query stays in the gallery too: it may be all that another camera's query has to find.
    tested = np.flatnonzero(named & (roles == GALLERY))
    tested = tested[np.argsort(-rows["quality"][tested], kind="stable")]
    queries = tested[np.unique(np.c_[people, rows["camera"]][tested], axis=0, return_index=True)[1]]
    chosen, roles = np.r_[np.arange(len(rows)), queries], np.r_[roles, [PROBE] * len(queries)]
    order = np.lexsort((rows["camera"][chosen], people[chosen], roles))
    rows, people, roles = rows[chosen[order]], people[chosen[order]], roles[order]

    def path(at: int) -> str:
        row = rows[at]
        name = f"{people[at]:04}_c{row['camera'] + 1}s{row['clip']}_{row['frame']:06}_{at + 1:02}"
        return f"{FOLDERS[roles[at]]}/{name}.jpg"

    protocol = (
        f"Training uses {halved}. Each other paired person's best image in each camera is a query. "
        "A query's own person in its own camera does not count. Unpaired people, unlabelled tracks "
        "and false detections are distractors, numbered 0000."
    )
    return Layout("market", rows, people, roles, np.arange(len(images.cameras)) + 1, path, protocol)
