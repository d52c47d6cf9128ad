"""Paying for imports and compilation before the first frame has to."""

import numpy as np

from detection import AcfDetector, Detections, Detector
from pipeline.camera.stages import CameraStages
from pipeline.settings import Settings
from pipeline.video import Frame
from reid import Matcher


def warm_up(detector: Detector, matcher: Matcher, settings: Settings) -> None:
    """Use everything that `Camera.step` can reach."""
    rgb = np.zeros((96, 96, 3), np.uint8)
    if isinstance(detector, AcfDetector):
        detector.warm_up()
    else:
        detector.detect(rgb)
    stages = CameraStages(matcher, settings.tracking)
    someone = Detections(np.array([[30.0, 10, 30, 70]]), np.ones(1))
    for number in range(1, 4):
        stages.step(Frame.from_array(rgb, number, number / 10), lambda *_: someone)
    stages.finish()
