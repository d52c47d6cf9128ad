"""The work done where a camera's pixels are: detect, track, pick crops, describe."""

from pipeline.camera.detection_stage import DetectedFrame, detected
from pipeline.camera.stages import CameraStages

__all__ = ["CameraStages", "DetectedFrame", "detected"]
