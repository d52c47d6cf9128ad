"""Bootstrapping: each round trains afresh on the background that fooled the round before."""

import logging
import math
from collections.abc import Callable, Sequence

import numpy as np

from detection.acf import box_fit, window
from detection.acf.model import AcfModel
from detection.training.boosting import boost
from detection.training.images import TrainingImage
from detection.training.negatives import mine_negatives
from detection.training.positives import GRID_SLACK, sample_person

log = logging.getLogger(__name__)

MIN_PERSON_HEIGHT = 40
MAX_COPIES = 100  # of one person, each moved and degraded differently
DEPTH = 4
ROUND_SHARES = (1 / 32, 1 / 8, 1 / 2, 1)  # of the final number of trees
FLOOR = -1.0
# A score is half the log odds of a person against hard background, so 2 is about 50 to 1. That is
# reported as a confidence of 0.5, unless a small model leaves most people short of it.
EVEN_SCORE, EVEN_SHARE = 2.0, 0.75


def train_detector(
    images: Sequence[TrainingImage],
    trees: int = 1024,
    windows: int = 120_000,
    seed: int = 0,
    checkpoint: Callable[[AcfModel], None] = lambda model: None,
) -> AcfModel:
    """Train a model in four rounds, logging progress and passing each result to `checkpoint`.

    A third of the `windows` show people. Each window takes about 16 kB of memory.
    """
    if trees < 1 or windows < 100:
        raise ValueError(f"Training needs 1 tree and 100 windows or more, not {trees}, {windows}.")
    random = np.random.default_rng(seed)
    positives, _ = _sample_people(images, windows // 3, GRID_SLACK, random)
    # Windows well off a person still fire, so the box fit learns from looser ones.
    loose = _sample_people(images, windows // 6, 2.2 * GRID_SLACK, random)
    box_weights = box_fit.learn_weights(*loose)
    negatives, models = positives[:0], list[AcfModel]()
    for number, share in enumerate(ROUND_SHARES, 1):
        mined = _mine(images, models[-1] if models else None, windows // 3, random)
        kept = random.permutation(len(negatives))[: 2 * windows // 3 - len(mined)]
        negatives = np.concatenate([negatives[kept], mined])
        if not len(negatives):
            raise ValueError("The images show no background. Add some without people.")
        count = math.ceil(trees * share)
        log.info(
            f"Round {number} of {len(ROUND_SHARES)}: {count} trees on {len(positives)} windows of "
            f"people and {len(negatives)} of background, {len(mined)} of them new."
        )
        is_person = np.arange(len(positives) + len(negatives)) < len(positives)
        forest, scores = boost(_by_feature(positives, negatives), is_person, count, DEPTH, random)
        even_score = np.clip(EVEN_SHARE * np.median(scores[is_person]), 0, EVEN_SCORE)
        floors = np.full(count, FLOOR, np.float32)
        models.append(AcfModel(*forest, floors, box_weights, even_score))
        checkpoint(models[-1])
    return models[-1]


def _sample_people(
    images: Sequence[TrainingImage], count: int, slack: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` windows, shared evenly among the people, and their box corrections."""
    usable = [image.people[image.people[:, 3] >= MIN_PERSON_HEIGHT] for image in images]
    people = sum(map(len, usable))
    if not people:
        raise ValueError(f"Training needs boxes of people at least {MIN_PERSON_HEIGHT} px tall.")
    copies = min(count / people, MAX_COPIES)
    windows, corrections = [], []
    for image, boxes in zip(images, usable, strict=True):
        chosen = np.repeat(boxes, (copies + random.random(len(boxes))).astype(int), axis=0)
        if len(chosen):
            rgb = image.load()
        for box in chosen:
            cells, correction = sample_person(rgb, box, slack, random)
            if image.is_crop:
                correction[2] = np.nan
            windows.append(cells)
            corrections.append(correction)
    return np.array(windows), np.array(corrections)


def _mine(
    images: Sequence[TrainingImage], model: AcfModel | None, count: int, random: np.random.Generator
) -> np.ndarray:
    scenes = sum(not image.is_crop for image in images)
    per_scene = max(math.ceil(2 * count / max(scenes, 1)), 10)
    mined, total = [], 0
    for index in random.permutation(len(images)):
        image = images[index]
        mined.append(mine_negatives(image, model, 2 if image.is_crop else per_scene, random))
        total += len(mined[-1])
        if total >= count:
            break
    return np.concatenate(mined)[:count]


def _by_feature(*sets: np.ndarray) -> np.ndarray:
    """All the windows as (features, samples), transposed in blocks that fit the cache."""
    values = np.empty((window.FEATURES, sum(map(len, sets))), np.uint8)
    start = 0
    for windows in sets:
        for block in np.array_split(windows, math.ceil(len(windows) / 256)):
            values[:, start : start + len(block)] = block.T
            start += len(block)
    return values
