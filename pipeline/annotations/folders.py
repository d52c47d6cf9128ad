"""Images on disk: finding the ones that annotations name, and folders that need no annotations."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np

from detection.acf import window
from detection.boxes import around
from detection.training import TrainingImage
from pipeline.video import read_image
from pipeline.video.images import IMAGE_SUFFIXES


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    found = (file for file in folder.rglob("*") if file.suffix.lower() in suffixes)
    return sorted(file for file in found if not file.name.startswith("."))


class ImageIndex:
    """Finds images under a folder by the names that annotations give, from whatever machine."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in files_under(folder, IMAGE_SUFFIXES):
            self._by_name[file.name.casefold()].append(file)

    def __contains__(self, name: str) -> bool:
        return PureWindowsPath(name).name.casefold() in self._by_name

    def find(self, name: str, annotation: Path) -> Path:
        if name not in self:
            raise FileNotFoundError(f"{annotation} names {name}, which is not in {self.folder}.")
        parts = PureWindowsPath(name).parts
        files = self._by_name[parts[-1].casefold()]
        files = [file for file in files if file.parts[-len(parts) :] == parts] or files
        files = [file for file in files if file.parent == annotation.parent] or files
        if len(files) > 1:
            raise ValueError(
                f"{annotation} names {name}, which could be {files[0]} or {files[1]}. "
                "Keep each set of images in a folder of its own, with its annotations."
            )
        return files[0]


def read_negatives(folder: str | Path) -> list[TrainingImage]:
    """Every image under a folder, as background with nobody in it."""
    return [TrainingImage(partial(read_image, file)) for file in _images(Path(folder))]


def read_crops(folder: str | Path, person_share: float = 0.6) -> list[TrainingImage]:
    """Every image under a folder, as one centred person who fills that share of its height."""
    if not 0 < person_share <= 1:
        raise ValueError(f"A person's share of a crop must be from 0 to 1, not {person_share}.")
    crops = []
    for file in _images(Path(folder)):
        size = np.array(read_image(file).shape[1::-1])
        person = size[1] * person_share * np.array([window.PERSON_WIDTH / window.PERSON_HEIGHT, 1])
        box = around(size / 2, person)
        crops.append(TrainingImage(partial(read_image, file), box[None], is_crop=True))
    return crops


def _images(folder: Path) -> list[Path]:
    if files := files_under(folder, IMAGE_SUFFIXES):
        return files
    raise ValueError(f"{folder} is not a folder of images. Give one with JPEG or PNG files.")
