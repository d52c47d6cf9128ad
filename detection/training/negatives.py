"""Windows that hold no person: random ones at first, then those that fool the last model."""

import numpy as np

from detection.acf import window
from detection.acf.cascade import scan
from detection.acf.level import Level
from detection.acf.model import AcfModel
from detection.acf.pyramid import build_pyramid
from detection.boxes import covered, iou
from detection.halvings import Halvings
from detection.training.augment import degrade
from detection.training.images import TrainingImage

MAX_IOU = 0.3  # a window on someone's legs, or twice their size, is a mistake worth learning
MAX_SCANNED_PIXELS = 1_000_000


def mine_negatives(
    image: TrainingImage, model: AcfModel | None, count: int, random: np.random.Generator
) -> np.ndarray:
    """Up to `count` windows (n, features) that are known not to frame a person."""
    rgb = degrade(image.load(), random)
    shrink = max(np.sqrt(rgb.shape[0] * rgb.shape[1] / MAX_SCANNED_PIXELS), 1)
    smallest = window.PERSON_HEIGHT * shrink * 2 ** random.uniform(-0.4, 0.3)
    windows, scores = [np.empty((0, window.FEATURES), np.uint8)], [np.empty(0)]
    for level in build_pyramid(Halvings(rgb), smallest, len(rgb)):
        starts, passed = scan(model, level) if model else _draw(level, count, random)
        if not len(starts):
            continue
        wrong = np.flatnonzero(_holds_nobody(level.boxes(starts), image))
        # A random few from each level: the very best are near copies of one another.
        chosen = random.permutation(wrong)[:count]
        windows.append(level.read(starts[chosen]))
        scores.append(passed[chosen])
    return np.concatenate(windows)[np.argsort(-np.concatenate(scores))[:count]]


def _draw(level: Level, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return random.choice(level.starts(), count), random.random(count)


def _holds_nobody(boxes: np.ndarray, image: TrainingImage) -> np.ndarray:
    known = np.concatenate([image.people, image.ignored])
    clear = (iou(boxes, known) < MAX_IOU).all(1) & (covered(boxes, image.ignored) < 0.5).all(1)
    if not len(image.people):
        return np.asarray(clear)
    on_a_person = (covered(boxes, image.people) > 0.8).any(1)
    # People much smaller than those with a box are often left without one.
    would_have_a_box = (boxes[:, 3] > 0.6 * known[:, 3].min()) & (not image.is_crop)
    return clear & (on_a_person | would_have_a_box)
