"""How well each detection fits each target, in units of IoU: (targets, detections)."""

import numpy as np

from detection.boxes import iou
from tracking.target import Target, boxes_of

SIZE_WEIGHT = 0.5
LOOK_SLACK = 0.04  # the cosine distance by which one person's look varies
RISKY_LOOK_WEIGHT, SAFE_LOOK_WEIGHT = 10.0, 2.0


def fit_of_place(targets: list[Target], detected: np.ndarray) -> np.ndarray:
    """IoU, less any change of height.

    Both boxes are widened by how unsure the target's place is, as at low frame rates.
    """
    boxes = boxes_of(targets)
    overlaps = iou(boxes, detected)
    for row, target in enumerate(targets):
        if (doubt := target.motion.doubt()) and not target.missed:
            wider = doubt * np.array([-1, 0, 2, 0])
            overlaps[row] = iou(boxes[row, None] + wider, detected + wider)
    return overlaps - SIZE_WEIGHT * np.abs(np.log(boxes[:, 3, None] / detected[:, 3]))


def misfit_of_looks(
    targets: list[Target], looks: np.ndarray, people: np.ndarray, frame_width: float
) -> np.ndarray:
    """What a change of looks costs. `people` are the boxes of the strong detections.

    It costs much where one person could be taken for another: for a target that is lost, beside
    someone, or at the frame's side. Elsewhere it is more likely a change of light.
    """
    boxes = boxes_of(targets)
    risky = np.array([target.missed for target in targets], bool)
    risky |= ((iou(boxes, boxes) > 0).sum(1) > 1) | ((iou(boxes, people) > 0).sum(1) > 1)
    risky |= (boxes[:, 0] < 0) | (boxes[:, 0] + boxes[:, 2] > frame_width)
    distances = np.zeros((len(targets), len(looks)))
    for row, target in enumerate(targets):
        if target.look is not None:
            distances[row] = 1 - looks @ target.look
    weights = np.where(risky, RISKY_LOOK_WEIGHT, SAFE_LOOK_WEIGHT)
    return weights[:, None] * np.maximum(distances - LOOK_SLACK, 0)
