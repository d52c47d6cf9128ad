"""Who hides whom. On a floor seen from above, the person whose feet are lower is nearer."""

import numpy as np

from detection.boxes import covered, share_in_frame


def hidden_shares(boxes: np.ndarray) -> np.ndarray:
    """Entry (i, j) is the share of box i that person j stands in front of."""
    feet = boxes[:, 1] + boxes[:, 3]
    return covered(boxes, boxes) * (feet > feet[:, None])


def visible_shares(boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    """About how much of each box is inside the frame with nobody in front of it."""
    return share_in_frame(boxes, frame_size) * (1 - hidden_shares(boxes)).prod(1)
