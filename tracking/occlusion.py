"""Who hides whom. On a floor seen from above, the person whose feet are lower is nearer."""

import numpy as np

from detection.boxes import covered, share_in_frame

FEET_ERROR = 0.08  # in heights: of two people this level, either could be the nearer


def hidden_shares(boxes: np.ndarray) -> np.ndarray:
    """Entry (i, j) is the share of box i that person j may be standing in front of."""
    feet = boxes[:, 1] + boxes[:, 3]
    nearer = feet > (feet - FEET_ERROR * boxes[:, 3])[:, None]
    return covered(boxes, boxes) * (nearer & ~np.eye(len(boxes), dtype=bool))


def visible_shares(boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    """About how much of each box is inside the frame with nobody in front of it."""
    return share_in_frame(boxes, frame_size) * (1 - hidden_shares(boxes)).prod(1)
