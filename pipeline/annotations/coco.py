"""COCO JSON, with the images beside the file or anywhere under its parent folder."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from detection.labels import is_person
from detection.training import TrainingImage
from pipeline.annotations.folders import ImageIndex
from pipeline.video import read_image


class _Image(msgspec.Struct):
    id: int | str
    file_name: str


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    iscrowd: bool | float = False
    ignore: bool | float = False


class _Coco(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read_coco(path: Path) -> list[TrainingImage]:
    try:
        coco = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Coco, strict=False)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is not COCO JSON ({error}). For other formats, give the dataset's folder."
        ) from None
    people = {str(category.id) for category in coco.categories if is_person(category.name)}
    boxes = defaultdict(list)
    for item in coco.annotations:
        if str(item.category_id) in people:
            boxes[str(item.image_id), bool(item.iscrowd or item.ignore)].append(item.bbox)
    index = ImageIndex(path.resolve().parent)
    if coco.images and coco.images[0].file_name not in index:
        index = ImageIndex(index.folder.parent)
    return [
        TrainingImage(
            partial(read_image, index.find(image.file_name, path)),
            people=np.reshape(boxes[str(image.id), False], (-1, 4)),
            ignored=np.reshape(boxes[str(image.id), True], (-1, 4)),
        )
        for image in coco.images
    ]
