"""Pascal annotations: VOC's XML files, and the older text files of INRIA and Penn-Fudan."""

import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from detection.labels import is_person
from detection.training import TrainingImage
from pipeline.annotations.folders import ImageIndex, files_under
from pipeline.video import read_image

_FILE_NAME = re.compile(r'^Image filename\s*:\s*"(.+)"', re.MULTILINE | re.IGNORECASE)
_POINT = r"\(\s*(-?[\d.]+)\s*,\s*(-?[\d.]+)\s*\)"
_BOX = re.compile(rf'Bounding box for object \d+ "(.*?)".*?:\s*{_POINT}\s*-\s*{_POINT}', re.I)

Corners = list[list[str]]
type Annotation = tuple[str, Corners, Corners]  # the image's name, its people, and boxes to ignore


def read_pascal(folder: Path) -> list[TrainingImage]:
    index, images = ImageIndex(folder), []
    for file in files_under(folder, (".xml", ".txt")):
        try:
            found = _read_xml(file) if file.suffix.lower() == ".xml" else _read_text(file)
            if found is None:
                continue
            name, people, ignored = found[0], _boxes(found[1]), _boxes(found[2])
        except (ElementTree.ParseError, ValueError) as error:
            raise ValueError(f"{file} is damaged ({error}). Correct or remove it.") from None
        # Images are often renamed together with their annotations, but not inside them.
        renamed = file.stem + Path(name).suffix
        image = index.find(renamed if name not in index and renamed in index else name, file)
        images.append(TrainingImage(partial(read_image, image), people, ignored))
    return images


def _read_xml(file: Path) -> Annotation | None:
    root = ElementTree.parse(file).getroot()
    if root.tag != "annotation":
        return None
    people: Corners = []
    ignored: Corners = []
    for item in root.iterfind("object"):
        if is_person(item.findtext("name", "")):
            flags = (item.findtext(flag, "").strip().lower() for flag in ("difficult", "truncated"))
            corners = [
                item.findtext(f"bndbox/{tag}", "") for tag in ("xmin", "ymin", "xmax", "ymax")
            ]
            (ignored if {"1", "true"}.intersection(flags) else people).append(corners)
    return root.findtext("filename", f"{file.stem}.jpg").strip(), people, ignored


def _read_text(file: Path) -> Annotation | None:
    text = file.read_text("utf-8-sig", errors="replace")
    name = _FILE_NAME.search(text)
    people = [corners for label, *corners in _BOX.findall(text) if is_person(label)]
    return (name[1], people, []) if name else None


def _boxes(corners: Corners) -> np.ndarray:
    """Pascal counts pixels from 1 and includes both corners."""
    points = np.array(corners, float).reshape(-1, 4)
    return np.hstack([points[:, :2] - 1, points[:, 2:] - points[:, :2] + 1])
