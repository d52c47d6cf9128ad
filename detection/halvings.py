"""Cutting patches of any scale from an image, without aliasing."""

import math

import cv2
import numpy as np


class Halvings:
    """An image and its halvings, which are made as they are needed."""

    def __init__(self, image: np.ndarray) -> None:
        self.size = image.shape[1], image.shape[0]
        self._levels = [image]

    def level(self, step: float, enlarge: float = 1.32) -> tuple[np.ndarray, int]:
        """The halving from which to take a pixel every `step` of the image's, and its own step.

        It is the smallest that would need enlarging by no more than `enlarge`.
        """
        wanted = max(math.floor(math.log2(step * enlarge)), 0)
        while len(self._levels) <= wanted and min(self._levels[-1].shape[:2]) >= 2:
            self._levels.append(cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5))
        wanted = min(wanted, len(self._levels) - 1)
        return self._levels[wanted], 2**wanted

    def patch(self, x: float, y: float, step: float, size: tuple[int, int]) -> np.ndarray:
        """`size` (width, height) pixels around a point, one for every `step` of the image's.

        Beyond the image, its last pixels repeat.
        """
        source, shrink = self.level(step)
        step /= shrink
        left = x / shrink - 0.5 - step * (size[0] - 1) / 2
        top = y / shrink - 0.5 - step * (size[1] - 1) / 2
        to_source = np.array([[step, 0, left], [0, step, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, to_source, size, None, flags, cv2.BORDER_REPLICATE)
