"""The bank of patches that training windows are drawn from."""

from collections.abc import Iterable

import numpy as np
import torch

from detection.boxes import centres
from detection.halvings import Halvings
from detection.training.images import TrainingImage
from detection.training.refiner.places import SMALLEST
from detection.training.refiner.windows import PATCH_COLUMNS, PATCH_PERSON_ROWS, PATCH_ROWS, Bank

NEIGHBOURS = 4
_NOBODY = np.tile([99.0, 99, 1, 1, 0], (NEIGHBOURS, 1))


def build_bank(images: Iterable[tuple[TrainingImage, np.ndarray, np.ndarray]], device: str) -> Bank:
    """Cut patches from each (image, its pixels, its boxes of background)."""
    people, scenery = [], []
    for image, rgb, background in images:
        halvings = Halvings(rgb)
        people += [_cut(image, halvings, box) for box in image.people if box[3] >= SMALLEST]
        scenery += [_cut(image, halvings, box) for box in background]
    if not people or not scenery:
        raise ValueError(
            f"Training needs people at least {SMALLEST} px tall and background, but the images "
            f"have {len(people)} and {len(scenery)} places of them. Add more images."
        )
    patches, labels = (
        torch.from_numpy(np.stack(column)).to(device)
        for column in zip(*people, *scenery, strict=True)
    )
    return Bank(
        patches.permute(0, 3, 1, 2), labels[..., :4].float(), labels[..., 4] > 0, len(people)
    )


def _cut(
    image: TrainingImage, halvings: Halvings, box: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The patch around a box, and the nearest people in it with whether each is ignored."""
    known = np.concatenate([image.people, image.ignored])
    places = np.hstack([centres(known) - centres(box), known[:, 2:]]) / box[3]
    places[:, 2] *= not image.is_crop
    labels = np.column_stack([places, np.arange(len(known)) >= len(image.people)])
    labels = labels[np.argsort(np.hypot(*places[:, :2].T))]
    x, y = centres(box)
    patch = halvings.patch(x, y, box[3] / PATCH_PERSON_ROWS, (PATCH_COLUMNS, PATCH_ROWS))
    return patch, np.concatenate([labels, _NOBODY])[:NEIGHBOURS]
