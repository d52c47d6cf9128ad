"""Non-maximum suppression: one box for each person, from the many windows that fire on them."""

import numpy as np
from numba import njit

from detection.detections import Detections

SAME_PERSON_IOU = 0.55


def suppress(found: Detections, max_iou: float = 0.45, max_inside: float = 0.8) -> Detections:
    """Keep the best box of each overlapping group, best first.

    A kept box removes a weaker one if their IoU is over `max_iou`, or if over `max_inside` of the
    smaller lies in the larger. It then moves to the score-weighted mean of the boxes that agree
    with it, which is steadier than any one window. Scores must be positive.
    """
    ranked = found.best_first()
    boxes, scores = ranked.boxes.astype(np.float64), ranked.scores.astype(np.float64)
    kept = _suppress_and_average(boxes, scores, max_iou, max_inside)
    return Detections(boxes[kept], scores[kept])


@njit(cache=True, nogil=True, error_model="numpy")
def _suppress_and_average(
    boxes: np.ndarray, scores: np.ndarray, max_iou: float, max_inside: float
) -> np.ndarray:
    kept = np.ones(len(boxes), np.bool_)
    total = np.empty(4)
    for best in range(len(boxes)):
        if not kept[best]:
            continue
        left, top, width, height = boxes[best]
        total[:] = 0.0
        weight = 0.0
        for other in range(best, len(boxes)):
            x, y, w, h = boxes[other, 0], boxes[other, 1], boxes[other, 2], boxes[other, 3]
            across = min(left + width, x + w) - max(left, x)
            down = min(top + height, y + h) - max(top, y)
            if across <= 0 or down <= 0 or not kept[other]:
                continue
            shared = across * down
            overlap = shared / (width * height + w * h - shared)
            if overlap > max_iou or shared > max_inside * min(width * height, w * h):
                kept[other] = other == best
            if overlap > SAME_PERSON_IOU:
                weight += scores[other]
                for side in range(4):
                    total[side] += scores[other] * boxes[other, side]
        for side in range(4):
            boxes[best, side] = total[side] / weight
    return kept
