"""A stored crop as a dataset's image."""

import cv2
import numpy as np

from pipeline.camera.crops import decode_crop, encode_crop
from pipeline.video.pixels import resize

WIDTH, HEIGHT = 64, 128
HEAD_HEIGHT, HEAD_WIDTH = 0.3, 0.7  # of a box; its width tells more where the legs are hidden
CELL = 16  # the side of the squares that blurring averages


def render(jpeg: bytes, blur_head: bool, is_false: bool) -> bytes:
    """A false detection is often a part of someone, with a face anywhere, so all of it blurs."""
    rgb = decode_crop(jpeg)
    image = np.array(resize(rgb, (WIDTH, HEIGHT)))
    if blur_head:
        share = 1 if is_false else max(HEAD_HEIGHT, HEAD_WIDTH * rgb.shape[1] / rgb.shape[0])
        rows = round(min(share, 1) * HEIGHT)
        # Shrinking discards the detail, which a blur alone would only hide.
        coarse = cv2.resize(
            image[:rows], (WIDTH // CELL, rows // CELL), interpolation=cv2.INTER_AREA
        )
        image[:rows] = cv2.resize(coarse, (WIDTH, rows))
    return encode_crop(image)
