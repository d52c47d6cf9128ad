"""The work done where a camera's pixels are: detect, track, pick crops, describe."""

from pipeline.camera.stages import CameraStages, FrameDetector, scheduled

__all__ = ["CameraStages", "FrameDetector", "scheduled"]
