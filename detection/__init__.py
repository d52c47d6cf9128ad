"""Find people in single images."""

from detection.acf.detector import AcfDetector
from detection.choosing import load_detector
from detection.detections import Detections, Detector
from detection.neural.transformers_model import TransformersDetector
from detection.neural.yolo import YoloDetector

__all__ = [
    "AcfDetector",
    "Detections",
    "Detector",
    "TransformersDetector",
    "YoloDetector",
    "load_detector",
]
