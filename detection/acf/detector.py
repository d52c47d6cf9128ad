"""The ACF detector: pyramid, cascade, box fit, refiner and suppression."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from detection.acf import box_fit
from detection.acf.cascade import scan
from detection.acf.model import SHIPPED_MODEL, AcfModel
from detection.acf.pyramid import LEVELS_PER_OCTAVE, build_pyramid
from detection.detections import LEAST_SCORE, SMALLEST_HEIGHT, Detections, check_rgb
from detection.halvings import Halvings
from detection.search import Search
from detection.suppression import merge, soften, suppress

REFINED_LEVELS_PER_OCTAVE = 4  # the refiner makes up for the coarser steps
TREES_SAY = 0.35


class AcfDetector:
    """Finds upright people from `min_height` to `max_height` pixels tall.

    `model` is a file made by `retrace train detector`, and the shipped one by default.
    `max_height` is the frame's height by default. Doubling `min_height` quarters the work.

    >>> found = AcfDetector().detect(np.zeros((240, 320, 3), np.uint8))
    >>> found.boxes.shape
    (0, 4)
    """

    def __init__(
        self,
        model: AcfModel | str | Path | None = None,
        min_height: float = 55,
        max_height: float | None = None,
    ) -> None:
        if not SMALLEST_HEIGHT <= min_height <= (max_height or 1e5):
            raise ValueError(
                f"min_height must be at least {SMALLEST_HEIGHT} and at most max_height, "
                f"not {min_height} with max_height {max_height}."
            )
        self.model = model if isinstance(model, AcfModel) else AcfModel.load(model or SHIPPED_MODEL)
        self.min_height = min_height
        self.max_height = max_height
        # Once glibc has freed a block this large, it reuses the memory of smaller ones instead of
        # returning it (see mallopt). That spares every frame thousands of page faults.
        np.empty(30 << 20, np.uint8)

    def detect(self, rgb: np.ndarray) -> Detections:
        """Find the people in an RGB uint8 image of shape (height, width, 3), best first."""
        check_rgb(rgb)
        image = Halvings(rgb)
        return self.judge(image, self.candidates(image))

    def candidates(self, image: Halvings, search: Search | None = None) -> Detections:
        """The box of every window that passes the cascade, in the whole image or in a search."""
        tallest = min(self.max_height or np.inf, image.size[1])
        per_octave = REFINED_LEVELS_PER_OCTAVE if self.model.refiner else LEVELS_PER_OCTAVE
        passed = []
        for level in build_pyramid(image, self.min_height, tallest, per_octave, search):
            starts, totals = scan(self.model, level, search)
            if len(starts):
                passed.append((level.read(starts, box_fit.FEATURES), level.boxes(starts), totals))
        if not passed:
            return Detections.empty()
        values, boxes, scores = map(np.concatenate, zip(*passed, strict=True))
        boxes = box_fit.fit_boxes(self.model.box_weights, values, boxes)
        return Detections(boxes, self._confidence(scores))

    def judge(
        self, image: Halvings, candidates: Detections, expected: np.ndarray | None = None
    ) -> Detections:
        """One box for each person. A refiner also looks near the `expected` boxes (n, 4)."""
        if not self.model.refiner:
            return suppress(candidates)
        merged = merge(candidates)
        boxes = merged.boxes if expected is None else np.concatenate([merged.boxes, expected])
        boxes, log_odds = self.model.refiner.refine(image, boxes)
        # The trees and the network make different mistakes, so both have a say.
        by_trees = np.zeros(len(boxes))
        by_trees[: len(merged)] = np.log(merged.scores / (1 - merged.scores)).clip(min=-4)
        log_odds += TREES_SAY * (by_trees - log_odds)
        found = Detections(boxes, 1 / (1 + np.exp(-log_odds)))
        return soften(found[found.scores >= LEAST_SCORE])

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame has to wait for it."""
        accepts_all = replace(self.model, floors=np.full_like(self.model.floors, -1e6))
        AcfDetector(accepts_all).detect(np.zeros((56, 16, 3), np.uint8))

    def _confidence(self, scores: np.ndarray) -> np.ndarray:
        """0 at the cascade's last floor and 0.5 at the even score, rising towards 1."""
        floor = self.model.floors[-1]
        odds = ((scores - floor) / (self.model.even_score - floor)) ** 2 + 1e-6
        return odds / (1 + odds)
