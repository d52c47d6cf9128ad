"""Small references to images that are read only when needed, in whichever process needs them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageOps

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class ImageSource(Protocol):
    def read(self) -> np.ndarray:
        """RGB uint8 pixels, (height, width, 3)."""

    def content(self) -> bytes:
        """Bytes that change whenever the pixels do."""


@dataclass(frozen=True, slots=True)
class FileImage:
    path: str

    def read(self) -> np.ndarray:
        return np.asarray(decode(self.content(), self.path))

    def content(self) -> bytes:
        return Path(self.path).read_bytes()


@dataclass(frozen=True, slots=True, eq=False)
class ArrayImage:
    pixels: np.ndarray

    def read(self) -> np.ndarray:
        return np.ascontiguousarray(self.pixels)

    def content(self) -> bytes:
        return repr(self.pixels.shape).encode() + self.pixels.tobytes()


@dataclass(frozen=True, slots=True)
class FrameCrop:
    """A box in a compressed frame, which is a whole file or a span of one."""

    path: str
    edges: tuple[int, int, int, int]  # left, top, right, bottom
    offset: int = 0
    length: int = -1

    def read(self) -> np.ndarray:
        frame = decode(self._encoded(), f"The frame at byte {self.offset} of {self.path}")
        start = np.clip(self.edges[:2], 0, np.subtract(frame.size, 1))
        end = np.clip(self.edges[2:], start + 1, frame.size)
        return np.asarray(frame.crop(tuple(np.r_[start, end].tolist())))

    def content(self) -> bytes:
        return repr(self.edges).encode() + self._encoded()

    def _encoded(self) -> bytes:
        with Path(self.path).open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)


class LazyImages(Sequence[np.ndarray]):
    """A batch for a feature that holds no pixels, however many images it has."""

    def __init__(self, sources: Sequence[ImageSource]) -> None:
        self._sources = sources

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazyImages(self._sources[index])
        return self._sources[index].read()


def decode(encoded: bytes, name: str) -> Image.Image:
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded)))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{name} is not a readable image; replace or remove it.") from error
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")
