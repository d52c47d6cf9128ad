"""Thumbnails of ranked lists. They are kept, so that later runs can rebuild the page."""

import io
from collections.abc import Sequence

import msgspec
from PIL import Image

from benchmark.datasets.images import ImageSource
from benchmark.grid.results import Result

THUMBNAIL_SIZE = (56, 128)


class PicturedList(msgspec.Struct):
    probe: bytes  # JPEG
    gallery: list[bytes]
    correct: list[bool]
    first_match: int


def picture_lists(result: Result, images: Sequence[ImageSource]) -> list[PicturedList]:
    def thumbnail(number: int) -> bytes:
        jpeg = io.BytesIO()
        Image.fromarray(images[number].read()).resize(THUMBNAIL_SIZE).save(jpeg, "JPEG", quality=85)
        return jpeg.getvalue()

    return [
        PicturedList(thumbnail(e.probe), [*map(thumbnail, e.gallery)], e.correct, e.first_match)
        for e in result.examples
    ]
