"""Find people in single images."""

from detection.acf.detector import AcfDetector
from detection.detections import Detections, Detector

__all__ = ["AcfDetector", "Detections", "Detector"]
