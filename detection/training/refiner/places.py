"""Where to cut the bank's patches: around every person, and where ACF sees one wrongly."""

from dataclasses import replace

import numpy as np

from detection.acf.detector import AcfDetector
from detection.acf.model import AcfModel
from detection.boxes import around, covered, iou
from detection.refiner import ASPECT
from detection.training.images import TrainingImage

HARD, RANDOM = 9, 3  # patches of background from an image
PARTS = 3  # and of each large person's head, trunk or legs, which are not a person either
SMALLEST = 40


def background_places(
    image: TrainingImage, rgb: np.ndarray, model: AcfModel, random: np.random.Generator
) -> np.ndarray:
    """Boxes (n, 4) that do not frame anyone."""
    if image.is_crop:
        return np.empty((0, 4))
    known = np.concatenate([image.people, image.ignored])
    # People much smaller than those with a box are often left without one.
    smallest = max(SMALLEST, 0.7 * min(known[:, 3], default=0))
    lenient = replace(model, floors=model.floors - 1.5)
    heights = smallest * max(len(rgb) / smallest, 1) ** random.random((RANDOM, 1))
    anywhere = around(random.random((RANDOM, 2)) * rgb.shape[1::-1], heights * [ASPECT, 1])

    def clear(boxes: np.ndarray) -> np.ndarray:
        return boxes[((iou(boxes, known) < 0.1) & (covered(boxes, known) < 0.5)).all(1)]

    hard = AcfDetector(lenient, smallest).detect(rgb).boxes
    large = image.people[image.people[:, 3] > 4 * SMALLEST].repeat(PARTS, axis=0)
    middles = large[:, :2] + large[:, 2:] * random.uniform([0.3, 0.1], [0.7, 0.9], (len(large), 2))
    parts = around(middles, large[:, 3:] * random.uniform(0.22, 0.5, (len(large), 1)) * [ASPECT, 1])
    return np.concatenate([clear(hard)[:HARD], clear(anywhere), parts])
