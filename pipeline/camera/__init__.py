"""The work done where a camera's pixels are: detect, track, pick crops, describe."""

from pipeline.camera.camera import Camera, step_together
from pipeline.camera.detection_stage import DetectedFrame, detected
from pipeline.camera.stages import CameraStages
from pipeline.camera.view import View

__all__ = ["Camera", "CameraStages", "DetectedFrame", "View", "detected", "step_together"]
