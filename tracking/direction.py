"""Which way someone went, as the camera sees it."""

import numpy as np

from detection.boxes import centres

DIRECTIONS = ("left", "right", "towards", "away", "still")
LEAST_TRAVEL = 0.3  # in the person's heights; twice that in depth, which boxes show less well
# The focal length, in heights of a person, and a camera's usual tilt are not known. With these,
# growing by a fifth counts as a step of 0.7 heights, and a move down the picture as 1.5 of itself.
DEPTH_PER_GROWTH, DEPTH_PER_DESCENT = 4.0, 1.5


def direction_of_travel(first: np.ndarray, last: np.ndarray) -> str:
    """One of `DIRECTIONS`, from a track's first and last boxes (left, top, width, height).

    Someone who comes towards a camera grows or, if it looks down on them, moves down the picture.

    >>> direction_of_travel(np.array([10, 50, 40, 100]), np.array([300, 60, 40, 105]))
    'right'
    >>> direction_of_travel(np.array([300, 90, 80, 200]), np.array([310, 60, 40, 100]))
    'away'
    """
    heights = np.maximum([first[3], last[3]], 1)
    across, down = (centres(last) - centres(first)) / heights.mean()
    growth = np.log(heights[1] / heights[0])
    nearer = max(DEPTH_PER_GROWTH * growth, DEPTH_PER_DESCENT * down, key=abs)
    if max(abs(across), abs(nearer) / 2) < LEAST_TRAVEL:
        return "still"
    if abs(across) >= abs(nearer):
        return "right" if across > 0 else "left"
    return "towards" if nearer > 0 else "away"
