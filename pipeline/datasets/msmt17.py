"""The layout of MSMT17, which torchreid and fast-reid load with any number of people or cameras."""

from pathlib import Path

import numpy as np

from pipeline.datasets.images import PAIRED, Images
from pipeline.datasets.layout import (
    GALLERY,
    PROBE,
    QUERY_RULE,
    TRAIN,
    UNUSED,
    Layout,
    draw_training,
    with_queries,
)

# The loaders need a validation list, which no image is on.
LISTS = {
    TRAIN: "list_train.txt",
    UNUSED: "list_val.txt",
    PROBE: "list_query.txt",
    GALLERY: "list_gallery.txt",
}
TRAIN_FOLDER, TEST_FOLDER = "train", "test"


def msmt17_layout(images: Images, seed: int) -> Layout:
    rows = images.rows
    identities, named = rows["identity"], rows["kind"] == PAIRED
    paired = np.unique(identities[named])
    trained, halved = draw_training(images, paired, seed)
    # The loaders take the training numbers as class labels, so those count from 0.
    numbers = np.full(identities.max() + 1, len(paired))
    numbers[np.r_[trained, np.setdiff1d(paired, trained)]] = np.arange(len(paired))
    people = numbers[identities]
    roles = np.where(people < len(trained), TRAIN, GALLERY)
    rows, people, roles = with_queries(rows, people, roles, named)

    def path(at: int) -> str:
        row, folder = rows[at], TRAIN_FOLDER if roles[at] == TRAIN else TEST_FOLDER
        name = f"{people[at]:04}_{at + 1:06}_{row['camera'] + 1:02}_{row['frame']:06}"
        return f"{folder}/{people[at]:04}/{name}.jpg"

    protocol = QUERY_RULE.format(halved=halved, distractor=len(paired))
    return Layout("msmt17", rows, people, roles, np.arange(len(images.cameras)) + 1, path, protocol)


def write_msmt17_lists(folder: Path, layout: Layout) -> None:
    for name in (TRAIN_FOLDER, TEST_FOLDER):
        (folder / name).mkdir()
    for role, name in LISTS.items():
        with (folder / name).open("w", encoding="ascii", newline="\n") as file:
            for at in np.flatnonzero(layout.roles == role).tolist():
                file.write(f"{layout.path(at).partition('/')[2]} {layout.people[at]}\n")
