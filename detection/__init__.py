"""Find people in single images."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from detection.acf.detector import AcfDetector
    from detection.choosing import load_detector
    from detection.detections import Detections, Detector
    from detection.neural.transformers_model import TransformersDetector
    from detection.neural.yolo import YoloDetector

_HOMES = {
    "AcfDetector": "acf.detector",
    "Detections": "detections",
    "Detector": "detections",
    "TransformersDetector": "neural.transformers_model",
    "YoloDetector": "neural.yolo",
    "load_detector": "choosing",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    # Deferred, so that working with boxes does not load Numba.
    if name in _HOMES:
        return getattr(import_module(f"detection.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
