"""Where to cut the bank's patches: around every person, and where ACF sees one wrongly."""

from dataclasses import replace

import numpy as np

from detection.acf.detector import AcfDetector
from detection.acf.model import AcfModel
from detection.boxes import around, covered, iou
from detection.training.images import TrainingImage

HARD, RANDOM = 12, 5  # patches of background from an image
SMALLEST = 40


def background_places(
    image: TrainingImage, rgb: np.ndarray, model: AcfModel, random: np.random.Generator
) -> np.ndarray:
    """Boxes (n, 4) that are well clear of everyone."""
    if image.is_crop:
        return np.empty((0, 4))
    known = np.concatenate([image.people, image.ignored])
    # People much smaller than those with a box are often left without one.
    smallest = max(SMALLEST, 0.7 * min(known[:, 3], default=0))
    lenient = replace(model, floors=model.floors - 1.5)
    heights = np.exp(random.uniform(*np.log([smallest, max(len(rgb), smallest)]), (RANDOM, 1)))
    anywhere = around(random.random((RANDOM, 2)) * rgb.shape[1::-1], heights * [0.41, 1])

    def clear(boxes: np.ndarray) -> np.ndarray:
        return boxes[((iou(boxes, known) < 0.1) & (covered(boxes, known) < 0.5)).all(1)]

    hard = AcfDetector(lenient, smallest).detect(rgb).boxes
    return np.concatenate([clear(hard)[:HARD], clear(anywhere)])
