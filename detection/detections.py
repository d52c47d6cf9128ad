"""What a detector is, and what it returns."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np


@dataclass(frozen=True)
class Detections:
    """The people found in one frame.

    `boxes` is (n, 4): left, top, width and height in pixels. `scores` is (n,): confidences from
    0 to 1, where 0.5 and above is enough to start a track.
    """

    boxes: np.ndarray
    scores: np.ndarray

    def __post_init__(self) -> None:
        if self.scores.ndim != 1 or self.boxes.shape != (len(self.scores), 4):
            raise ValueError(
                "Detections need boxes of shape (n, 4) and scores of shape (n,), "
                f"not {self.boxes.shape} and {self.scores.shape}."
            )

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows])


class Detector(Protocol):
    def detect(self, rgb: np.ndarray) -> Detections:
        """Find the people in an RGB uint8 image of shape (height, width, 3)."""
        ...


def check_rgb(rgb: np.ndarray) -> None:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise ValueError(
            f"Expected an RGB uint8 image of shape (height, width, 3), not {rgb.dtype} "
            f"of shape {rgb.shape}."
        )
