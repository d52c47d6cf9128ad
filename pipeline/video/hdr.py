"""High dynamic range, as phones record it, mapped to what an ordinary screen shows.

The transfer curves are those of ITU-R BT.2100, and diffuse white is BT.2408's 203 cd/m².
Left unmapped, such video is grey and washed out, and clothes would not match other cameras'.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.video.pixels import Pixels

PQ, HLG = 16, 18  # transfer characteristics, as numbered by ITU-T H.273

_WHITE = 203.0
_KNEE = 0.6  # light below this share of white is kept as it is; brighter light is compressed
_LEVELS = 65535
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def to_standard_range(rgb: Pixels, transfer: int) -> Pixels:
    """Map (height, width, 3) BT.2020 pixels, coded by the curve PQ or HLG, to BT.709."""
    light = cv2.transform(cv2.LUT(rgb, _to_light(transfer)), _BT2020_TO_BT709)
    return _from_light().take(np.asarray(light, np.uint16))


@cache
def _to_light(transfer: int) -> NDArray[np.uint16]:
    signal = np.linspace(0, 1, 256)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        luminance = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        luminance = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = luminance / _WHITE
    compressed = 1 - (1 - _KNEE) * np.exp((_KNEE - light) / (1 - _KNEE))
    return np.rint(_LEVELS * np.where(light <= _KNEE, light, compressed)).astype(np.uint16)


@cache
def _from_light() -> Pixels:
    return np.rint(255 * np.linspace(0, 1, _LEVELS + 1) ** (1 / 2.4)).astype(np.uint8)
