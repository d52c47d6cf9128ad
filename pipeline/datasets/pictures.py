"""A stored crop as a dataset's image."""

import cv2
import numpy as np

from pipeline.camera.crops import decode_crop, encode_crop
from pipeline.video.pixels import resize

WIDTH, HEIGHT = 64, 128
HEAD_HEIGHT, HEAD_WIDTH = 0.25, 0.6  # of a box; its width tells more where the legs are hidden
BLURRED_TO = (4, 3)  # pixels that remain of a head


def render(jpeg: bytes, blur_head: bool) -> bytes:
    rgb = decode_crop(jpeg)
    image = np.array(resize(rgb, (WIDTH, HEIGHT)))
    if blur_head:
        share = min(max(HEAD_HEIGHT, HEAD_WIDTH * rgb.shape[1] / rgb.shape[0]), 1)
        rows = round(share * HEIGHT)
        # Shrinking discards the detail, which a blur alone would only hide.
        coarse = cv2.resize(image[:rows], BLURRED_TO, interpolation=cv2.INTER_AREA)
        image[:rows] = cv2.resize(coarse, (WIDTH, rows))
    return encode_crop(image)
