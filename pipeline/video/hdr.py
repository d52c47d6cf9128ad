"""High dynamic range, as phones record it, mapped to what an ordinary screen shows.

The transfer curves are those of ITU-R BT.2100, and diffuse white is BT.2408's 203 cd/m².
Left unmapped, such video is grey and washed out, and clothes would not match other cameras'.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.video.pixels import Pixels

CURVES = PQ, HLG = 16, 18  # transfer characteristics, as numbered by ITU-T H.273

_WHITE = 203.0
_KNEE = 0.6  # light below this share of white is kept as it is; brighter light is compressed
_LEVELS = 65535
_HEADROOM = 5  # the top level, in whites
_HLG_PEAK = 1000.0
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def to_standard_range(rgb: Pixels, transfer: int) -> Pixels:
    """Map (height, width, 3) BT.2020 pixels, coded by the curve PQ or HLG, to BT.709."""
    light = cv2.LUT(rgb, _to_light(transfer))
    if transfer == HLG:  # it codes the scene's light, which a screen shows with more contrast
        gain = _hlg_gain().take(np.asarray(cv2.transform(light, _BT2020_LUMINANCE), np.uint16))
        light = cv2.multiply(light, cv2.merge([gain] * 3), scale=1 / _LEVELS)
    return _from_light().take(np.asarray(cv2.transform(light, _BT2020_TO_BT709), np.uint16))


def _levels(share: NDArray[np.floating]) -> NDArray[np.uint16]:
    return np.rint(_LEVELS * share.clip(0, 1)).astype(np.uint16)


@cache
def _to_light(transfer: int) -> NDArray[np.uint16]:
    signal = np.linspace(0, 1, 256)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        luminance = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        luminance = _HLG_PEAK * np.where(signal <= 0.5, signal**2 / 3, bright)
    return _levels(luminance / (_WHITE * _HEADROOM))


@cache
def _hlg_gain() -> NDArray[np.uint16]:
    return _levels(np.linspace(0, _WHITE * _HEADROOM / _HLG_PEAK, _LEVELS + 1) ** 0.2)


@cache
def _from_light() -> Pixels:
    light = np.linspace(0, _HEADROOM, _LEVELS + 1)
    compressed = 1 - (1 - _KNEE) * np.exp((_KNEE - light) / (1 - _KNEE))
    return np.rint(255 * np.where(light <= _KNEE, light, compressed) ** (1 / 2.4)).astype(np.uint8)
