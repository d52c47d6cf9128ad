"""Still images, read as a viewer shows them."""

import os
import warnings
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from pipeline.video.pixels import MAX_PIXELS, MAX_SIDE, Pixels, check_size

_JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif"}
_NETPBM_SUFFIXES = {".pbm", ".pgm", ".pnm", ".ppm"}
IMAGE_SUFFIXES = (
    _JPEG_SUFFIXES | _NETPBM_SUFFIXES | {".avif", ".bmp", ".png", ".tif", ".tiff", ".webp"}
)
# Pillow hands some other formats, such as PostScript, to outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF")
_BACKDROP = (128, 128, 128, 255)


def read_image(path: str | os.PathLike[str]) -> Pixels:
    """Read an image as C-contiguous (height, width, 3) uint8 RGB, turned upright by its EXIF tag.

    Transparent parts come out mid-grey. Raises ValueError for a file that is not a whole image.
    """
    with open(path, "rb") as file:  # noqa: PTH123
        return decode_image(file, path)


def decode_image(file: BinaryIO, name: object, max_pixels: int = MAX_PIXELS) -> Pixels:
    """As `read_image`, from an open file that messages call `name`. Its size is checked first."""
    with warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file, formats=_FORMATS)
        except Image.DecompressionBombError:
            raise ValueError(
                f"{name} is above the limit of {MAX_SIDE}×{MAX_SIDE} pixels. Scale it down first."
            ) from None
        except OSError, ValueError:
            raise ValueError(f"{name} is not an image. Give a JPEG or PNG file.") from None
        check_size(image.size, name)
        if image.width * image.height > max_pixels:
            raise ValueError(
                f"{name} is {image.width}×{image.height} pixels, above the limit of "
                f"{max_pixels / 1e6:g} megapixels. Scale it down first."
            )
        try:
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image)
        except (OSError, SyntaxError, ValueError) as error:
            raise ValueError(f"{name} is damaged ({error}). Copy or save it again.") from None


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, _BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
