"""Which parts of a camera's picture have changed."""

import math

import cv2
import numpy as np

from pipeline.video import Frame

LEAST_CHANGE = 7  # grey levels, in a mean over several pixels: above noise and compression
POOLED = 3  # such means along the side of a square


class Changes:
    """Divides frames into squares about a fifth as tall as the smallest person."""

    def __init__(self, frame_size: tuple[int, int], min_height: float) -> None:
        shrink = 2 ** round(math.log2(min_height / 5 / POOLED))
        self.square = shrink * POOLED
        self.shape = math.ceil(frame_size[1] / self.square), math.ceil(frame_size[0] / self.square)
        self._size = math.ceil(frame_size[0] / shrink), math.ceil(frame_size[1] / shrink)
        self._before: np.ndarray | None = None

    def update(self, frame: Frame) -> np.ndarray:
        """The squares that differ from when they last changed, so that slow changes add up."""
        grey = frame.grey(self._size)
        if self._before is None:
            self._before = grey.copy()
            return np.ones(self.shape, bool)
        changed = (cv2.absdiff(grey, self._before) > LEAST_CHANGE).view(np.uint8)
        if not cv2.hasNonZero(changed):
            return np.zeros(self.shape, bool)
        cv2.copyTo(grey, changed, self._before)
        pooled = cv2.dilate(changed, np.ones((POOLED, POOLED), np.uint8), anchor=(0, 0))
        return pooled[::POOLED, ::POOLED] > 0
