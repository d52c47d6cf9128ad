"""YOLO models that were exported to ONNX."""

import ast
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from detection.boxes import around
from detection.detections import LEAST_SCORE, Detections, check_rgb
from detection.halvings import Halvings
from detection.labels import person_classes
from detection.onnx_file import open_onnx
from detection.suppression import merge

USUAL_SIDE, PADDING = 640, 114
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class YoloDetector:
    """Finds people with an ONNX file that takes (batch, 3, height, width) RGB from 0 to 1.

    Its first output may have any of these layouts, with boxes in the input's pixels:

    - (batch, 4 + classes, anchors): centre, size and class scores, as from YOLOv8 and YOLO11
    - (batch, anchors, 5 + classes): the same with objectness, as from YOLOv5 to YOLOv7
    - (batch, n, 6): corners, score and class, from models that need no suppression
    - (n, 7): image, corners, class and score, as from YOLOv7's end-to-end export

    People are class 0, unless the file names its classes. It runs on CUDA if ONNX Runtime can.
    """

    def __init__(
        self, model: str | Path, min_height: float = 0, max_height: float | None = None
    ) -> None:
        self.min_height, self.max_height = min_height, max_height
        self._name = model
        self._session = open_onnx(model, cuda=True)
        first, *others = self._session.get_inputs()
        if others or len(first.shape) != 4 or first.shape[1] != 3 or first.type not in _TYPES:
            raise ValueError(
                f"{model} takes {first.type} of shape {first.shape}, but a YOLO model takes "
                "only floats of shape (batch, 3, height, width). Export it in that form."
            )
        self._input = first
        self._size = np.array([n if isinstance(n, int) else USUAL_SIDE for n in first.shape[:1:-1]])
        self._fixed_batch = first.shape[0] if isinstance(first.shape[0], int) else None
        on_cuda = "CUDAExecutionProvider" in self._session.get_providers()
        self.batched = on_cuda and self._fixed_batch != 1
        self._names = _class_names(self._session.get_modelmeta().custom_metadata_map, model)
        self._people = person_classes(self._names, model) if self._names else [0]

    def detect(self, rgb: np.ndarray) -> Detections:
        """Find the people in an RGB uint8 image of shape (height, width, 3), best first."""
        return self.detect_all([rgb])[0]

    def detect_all(self, images: Sequence[np.ndarray]) -> list[Detections]:
        """The same for several images, which go through the network together if it allows."""
        count = self._fixed_batch or len(images)
        if len(images) > count:
            return self.detect_all(images[:count]) + self.detect_all(images[count:])
        pixels = np.zeros((count, 3, *self._size[::-1]), _TYPES[self._input.type])
        placings = [self._place(rgb, planes) for rgb, planes in zip(images, pixels, strict=False)]
        output = self._session.run(None, {self._input.name: pixels})[0].astype(np.float32)
        found = []
        for row, (corner, scale) in enumerate(placings):
            people = self._read(output, row)
            boxes = (people.boxes - [*corner, 0, 0]) / np.tile(scale, 2)
            found.append(Detections(boxes, people.scores.astype(float)))
        return [people.of_heights(self.min_height, self.max_height) for people in found]

    def _place(self, rgb: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit the image into the middle of the input. Returns its corner and its scale there."""
        check_rgb(rgb)
        own = np.array(rgb.shape[1::-1])
        size = np.maximum(np.round(own * (self._size / own).min()), 1).astype(int)
        left, top = corner = (self._size - size) // 2
        planes[:] = PADDING / 255
        source, _ = Halvings(rgb).level(own.max() / size.max(), enlarge=1)
        fitted = cv2.resize(source, size.tolist()).transpose(2, 0, 1) / np.float32(255)
        planes[:, top : top + size[1], left : left + size[0]] = fitted
        return corner, size / own

    def _read(self, output: np.ndarray, image: int) -> Detections:
        # A model that leaves suppression to us has a row for every cell of three grids, or more.
        anchors = sum(self._size.prod() // stride**2 for stride in (8, 16, 32))
        if output.ndim == 2 and output.shape[1] == 7:
            rows = output[output[:, 0] == image]
            return self._finished(rows[:, 1:5], rows[:, 6], rows[:, 5])
        if output.ndim == 3 and min(output.shape[1:]) >= 5 and max(output.shape[1:]) >= anchors:
            rows = output[image]
            if len(rows) < rows.shape[1]:
                return self._candidates(rows[:4].T, rows[4:].T)
            if rows.shape[1] == 4 + (len(self._names) or 1) or rows.shape[1] == 84:
                return self._candidates(rows[:, :4], rows[:, 4:])
            return self._candidates(rows[:, :4], rows[:, 4:5] * rows[:, 5:])
        if output.ndim == 3 and output.shape[2] >= 6:
            rows = output[image]
            return self._finished(rows[:, :4], rows[:, 4], rows[:, 5])
        raise self._unreadable(f"its output has the shape {output.shape}")

    def _candidates(self, places: np.ndarray, class_scores: np.ndarray) -> Detections:
        scores = class_scores[:, self._people].max(1)
        found = Detections(around(places[:, :2], places[:, 2:]), scores)
        return merge(self._checked(found[scores >= LEAST_SCORE]))

    def _finished(self, corners: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> Detections:
        if (classes % 1).any():
            raise self._unreadable("its classes are not whole numbers")
        people = np.isin(classes, self._people) & (scores >= LEAST_SCORE)
        return self._checked(Detections.from_corners(corners[people], scores[people])).best_first()

    def _checked(self, found: Detections) -> Detections:
        if len(found) and found.scores.max() > 1.001:
            raise self._unreadable("its scores are not from 0 to 1")
        if len(found) and (found.boxes[:, :2] + found.boxes[:, 2:]).max() < 4:
            raise self._unreadable("its boxes are not in pixels")
        return found[found.boxes[:, 2:].min(1) > 0]

    def _unreadable(self, reason: str) -> ValueError:
        return ValueError(
            f"{self._name} is not a YOLO detector that this version reads: {reason}. "
            "Export it with decoded boxes, in the layout of YOLOv5, YOLOv8 or YOLOv10."
        )


def _class_names(metadata: dict[str, str], model: object) -> dict[int, str]:
    try:
        names = ast.literal_eval(metadata.get("names", "{}"))
        return {
            int(k): str(v)
            for k, v in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        raise ValueError(f"{model} has class names that cannot be read. Export it again.") from None
