"""The work done where a camera's pixels are: detect, track, pick crops, describe."""

from pipeline.camera.camera import Camera
from pipeline.camera.together import batches_together, detect_together
from pipeline.camera.view import View
from pipeline.camera.warming import warm_up

__all__ = ["Camera", "View", "batches_together", "detect_together", "warm_up"]
