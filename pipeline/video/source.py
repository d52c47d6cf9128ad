"""What every source of frames offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from pipeline.video.frame import Frame
from pipeline.video.pixels import Size

DEFAULT_FPS = 25.0


class Source(ABC):
    """Frames in order, all of one size. A context manager; each iteration starts at frame 1.

    Attributes:
        fps: Frames a second; the average, where the rate varies.
        frame_count: An estimate for showing progress, or None.
        size: Width and height as displayed.
        problems: Sentences on what was damaged or skipped, complete once iteration ends.
    """

    fps: float
    frame_count: int | None
    size: Size
    problems: list[str]

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @abstractmethod
    def close(self) -> None:
        """Release whatever is open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def check_fps(fps: float) -> float:
    """Return `fps` as a float if it can be a frame rate."""
    if not (math.isfinite(fps) and fps > 0):
        raise ValueError(f"The frame rate must be a positive number, such as 25, not {fps}.")
    return float(fps)
