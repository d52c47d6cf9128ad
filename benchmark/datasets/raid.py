"""RAiD: every image in one MAT struct."""

from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.images import ArrayImage
from benchmark.datasets.patterns import visible
from benchmark.matfiles import read_mat


def read(folder: Path) -> Listing | None:
    for item in visible(folder):
        if not item.name.lower().endswith(".mat"):
            continue
        for struct in read_mat(Path(item.path), ["dataset"], skip=["masks"]).get("dataset", []):
            if {"images", "personID", "cam"} <= set(struct):
                return _listing(struct["images"], struct["personID"].ravel(), struct["cam"].ravel())
    return None


def _listing(pixels: np.ndarray, people: np.ndarray, cameras: np.ndarray) -> Listing:
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * (255 if pixels.max() <= 1 else 1)).astype(np.uint8)
    order = np.lexsort((people, cameras))
    return Listing(
        [Entry(ArrayImage(pixels[..., i]), int(people[i]), int(cameras[i])) for i in order]
    )
