"""One frame of a source, whose pixels are converted only when asked for."""

from dataclasses import dataclass
from typing import Protocol, Self

import cv2
import numpy as np

from detection.detections import check_rgb
from pipeline.video.pixels import Pixels, Size, resize, size_of


class Picture(Protocol):
    """Decoded pixels in any layout, which can be given upright at any size."""

    def rgb(self, size: Size) -> Pixels: ...

    def grey(self, size: Size) -> Pixels: ...


@dataclass(frozen=True, slots=True)
class ArrayPicture:
    """A picture that is RGB already."""

    pixels: Pixels

    def rgb(self, size: Size) -> Pixels:
        return resize(self.pixels, size)

    def grey(self, size: Size) -> Pixels:
        return resize(np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)), size)


class Frame:
    """A picture with its `number` (from 1), `time` (seconds) and `size` (width, height).

    Each conversion is made once and shared between callers, so copy an array before drawing
    on it. A frame stays valid after later ones are read, and after its source is closed.

    >>> frame = Frame.from_array(np.zeros((48, 64, 3), np.uint8), number=1, time=0.0)
    >>> frame.size, frame.grey((32, 24)).shape
    ((64, 48), (24, 32))
    """

    __slots__ = ("_grey", "_picture", "_rgb", "number", "size", "time")

    def __init__(self, picture: Picture, number: int, time: float, size: Size) -> None:
        self.number = number
        self.time = time
        self.size = size
        self._picture = picture
        self._rgb: dict[Size, Pixels] = {}
        self._grey: dict[Size, Pixels] = {}

    @classmethod
    def from_array(cls, rgb: Pixels, number: int, time: float) -> Self:
        """Wrap (height, width, 3) uint8 pixels, without copying them if they are contiguous."""
        check_rgb(rgb)
        return cls(ArrayPicture(np.ascontiguousarray(rgb)), number, time, size_of(rgb))

    def rgb(self, size: Size | None = None) -> Pixels:
        """C-contiguous (height, width, 3) uint8 pixels, scaled to `size` if given."""
        size = self.size if size is None else (int(size[0]), int(size[1]))
        if size not in self._rgb:
            self._rgb[size] = self._picture.rgb(size)
        return self._rgb[size]

    def grey(self, size: Size | None = None) -> Pixels:
        """C-contiguous (height, width) uint8 brightness, scaled to `size` if given.

        For most video this is the luma plane as stored, where black is 16 and white is 235:
        compare it with frames of the same source, not with fixed levels.
        """
        size = self.size if size is None else (int(size[0]), int(size[1]))
        if size not in self._grey:
            self._grey[size] = self._picture.grey(size)
        return self._grey[size]

    def __repr__(self) -> str:
        return f"Frame(number={self.number}, time={self.time:.3f}, size={self.size})"
