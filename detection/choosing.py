"""A detector from the name of its model."""

from pathlib import Path

from detection.acf.detector import AcfDetector
from detection.detections import Detector
from detection.neural.transformers_model import TransformersDetector
from detection.neural.yolo import YoloDetector


def load_detector(
    model: str | Path | None = None, min_height: float = 55, max_height: float | None = None
) -> Detector:
    """Our own by default, or else what `model` names.

    That is a file from `retrace train detector`, a YOLO model's .onnx file, or the name or folder
    of a transformers model. Only ours does less work for a narrower range of heights.
    """
    if model is None or Path(model).suffix.lower() == ".npz":
        return AcfDetector(model, min_height, max_height)
    if Path(model).suffix.lower() == ".onnx":
        return YoloDetector(model, min_height, max_height)
    if Path(model).is_file():
        return AcfDetector(model, min_height, max_height)
    return TransformersDetector(str(model), min_height, max_height)
