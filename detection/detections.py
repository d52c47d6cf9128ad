"""What a detector is, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

LEAST_SCORE = 0.05  # that is worth reporting
SMALLEST_HEIGHT = 20  # in pixels, that can be asked for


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

    @classmethod
    def from_corners(cls, corners: np.ndarray, scores: np.ndarray) -> Self:
        """From rows of left, top, right and bottom."""
        return cls(np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]), scores)

    def best_first(self) -> Self:
        return self[np.argsort(-self.scores, kind="stable")]

    def of_heights(self, smallest: float | None, tallest: float | None) -> Self:
        heights = self.boxes[:, 3]
        return self[(heights >= (smallest or 0)) & (heights <= (tallest or np.inf))]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows])


class Detector(Protocol):
    def detect(self, rgb: np.ndarray) -> Detections:
        """Find the people in an RGB uint8 image of shape (height, width, 3)."""
        ...


class BatchDetector(Detector, Protocol):
    batched: bool  # whether several images at once are quicker, as on a GPU

    def detect_all(self, images: Sequence[np.ndarray]) -> list[Detections]: ...


def check_rgb(rgb: np.ndarray) -> None:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise ValueError(
            f"Expected an RGB uint8 image of shape (height, width, 3), not {rgb.dtype} "
            f"of shape {rgb.shape}."
        )
