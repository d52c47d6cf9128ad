"""Images to search with: a crop of one person, or a photo in which we find the people."""

import os
from typing import NamedTuple

import cv2
import numpy as np

from detection import Detections
from detection.boxes import crop
from detection.detections import check_rgb
from pipeline.camera.crops import HEADROOM, MAX_HEIGHT
from pipeline.settings import Settings
from pipeline.video import read_image

type Image = np.ndarray | str | os.PathLike[str]
"""An RGB uint8 array, or an image file."""

LONG_SIDE = 1600  # larger photos are shrunk for the detector
MARGIN = 0.08  # added all round, so that someone who fills the photo is found
LEAST_SCORE = 0.5
FILLING = 0.7  # of a crop's height, its person takes up at least this
CROP_SHAPE, CROP_WIDTH = 1.9, 600  # phones' screens are as slim as crops, but wider


class Figure(NamedTuple):
    """Someone in an image: their box (left, top, width, height), and what is inside it."""

    box: list[int]
    crop: np.ndarray


def find_people(image: Image) -> Detections:
    """The people in a photo, from left to right."""
    rgb = _as_rgb(image)
    shrink = max(max(rgb.shape) / LONG_SIDE, 1)
    size = [max(round(side / shrink), 1) for side in rgb.shape[1::-1]]
    margin = round(MARGIN * size[1])
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    padded = np.pad(small, ((margin, margin), (margin, margin), (0, 0)), "edge")
    found = Settings().detection.build_detector().detect(padded)
    boxes = (found.boxes - (margin, margin, 0, 0)) * shrink
    middles = boxes[:, :2] + boxes[:, 2:] / 2
    inside = ((middles > 0) & (middles < rgb.shape[1::-1])).all(1)
    kept = np.flatnonzero(inside & (found.scores >= LEAST_SCORE))
    return Detections(boxes, found.scores)[kept[np.argsort(middles[kept, 0])]]


def person_crop(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A detected person, cut out as cameras' crops are."""
    return crop(rgb, box + HEADROOM * box[3])


def figures(image: Image, pick: int | None = None) -> list[Figure]:
    """Who can be searched for: the whole of a crop, or each person in a photo, from the left.

    `pick` keeps only the person with that number, from 1; 0 takes any image for a crop.
    """
    rgb = _as_rgb(image)
    height, width = rgb.shape[:2]
    whole = [Figure([0, 0, width, height], rgb)]
    if pick == 0:
        return whole
    if height >= CROP_SHAPE * width and width <= CROP_WIDTH:
        found = whole
    else:
        boxes = find_people(rgb).boxes
        filling = boxes[:, 3] > FILLING * height
        if width < height and width <= CROP_WIDTH and filling.any():
            boxes = boxes[filling]  # the others are passers-by behind a loose crop
        found = [Figure(box.round().astype(int).tolist(), person_crop(rgb, box)) for box in boxes]
    if not found and (height > width or width <= MAX_HEIGHT):  # a loose crop, or half a body
        found = whole
    if not found:
        raise ValueError(
            f"Nobody was found in {_name(image)}. Cut the person out, or pick 0 to take it whole."
        )
    if pick is not None and not 0 < pick <= len(found):
        raise ValueError(f"There is no person {pick} in {_name(image)}. Pick 1 to {len(found)}.")
    return found if pick is None else [found[pick - 1]]


def probe_crop(image: Image, pick: int | None = None) -> np.ndarray:
    """The crop of the one person in an image, or of the one picked as in `figures`."""
    first, *others = figures(image, pick)
    if others:
        raise ValueError(
            f"There are {len(others) + 1} people in {_name(image)}. Pick one by number, "
            "counting from the left."
        )
    return first.crop


def _as_rgb(image: Image) -> np.ndarray:
    rgb = image if isinstance(image, np.ndarray) else read_image(image)
    check_rgb(rgb)
    return rgb


def _name(image: Image) -> str:
    return "the image" if isinstance(image, np.ndarray) else os.fspath(image)
