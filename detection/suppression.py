"""Non-maximum suppression: one box for each person, from the many windows that fire on them."""

import numpy as np
from numba import njit

from detection.detections import Detections

MAX_IOU, MAX_INSIDE = 0.45, 0.8
SAME_PERSON_IOU, NEARLY_SAME_IOU = 0.55, 0.6
OVERLAPPED = 0.19  # multiplies a score


def suppress(
    found: Detections, max_iou: float = MAX_IOU, max_inside: float = MAX_INSIDE
) -> Detections:
    """Keep the best box of each overlapping group, best first.

    A kept box removes a weaker one if their IoU is over `max_iou`, or if over `max_inside` of the
    smaller lies in the larger. It then moves to the score-weighted mean of the boxes that agree
    with it, which is steadier than any one window. Scores must be positive.
    """
    ranked = found.best_first()
    boxes, scores = ranked.boxes.astype(np.float64), ranked.scores.astype(np.float64)
    kept = _suppress_and_average(boxes, scores, max_iou, max_inside)
    return Detections(boxes[kept], scores[kept])


def soften(found: Detections) -> Detections:
    """Merge the boxes that agree, and lower the scores of others that `suppress` would remove.

    Those are often someone half hidden. They end up under 0.2, where the tracker ignores them.
    """
    merged = merge(found)
    clear = _suppress_and_average(merged.boxes.copy(), merged.scores, MAX_IOU, MAX_INSIDE)
    return Detections(merged.boxes, merged.scores * np.where(clear, 1, OVERLAPPED)).best_first()


def merge(found: Detections) -> Detections:
    """Suppress only the boxes that are nearly the same."""
    return suppress(found, NEARLY_SAME_IOU, max_inside=np.inf)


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
