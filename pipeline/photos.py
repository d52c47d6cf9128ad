"""Finding the people in a photo, to search with."""

import os

import numpy as np

from detection import Detections

Image = np.ndarray | str | os.PathLike[str]
"""An RGB uint8 array, or an image file."""


def as_rgb(image: Image) -> np.ndarray:
    from pipeline.video import read_image

    return image if isinstance(image, np.ndarray) else read_image(image)


def find_people(image: Image) -> Detections:
    from detection import AcfDetector

    return AcfDetector().detect(as_rgb(image))
