"""Any object-detection model of the transformers library."""

from collections.abc import Sequence

import numpy as np

from detection.detections import LEAST_SCORE, Detections, check_rgb
from detection.labels import person_classes


class TransformersDetector:
    """Finds people with a model such as `facebook/detr-resnet-50`, given by name or by folder.

    It runs on CUDA if there is any, and then takes the frames of several cameras at once.
    """

    def __init__(self, model: str, min_height: float = 0, max_height: float | None = None) -> None:
        self.min_height, self.max_height = min_height, max_height
        try:
            import torch
            from transformers import AutoImageProcessor, AutoModelForObjectDetection
        except ImportError:
            raise ValueError(
                f"The detector {model} needs transformers. "
                "In Retrace's clone: pip install '.[deep]'"
            ) from None
        try:
            self._processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
            self._network = AutoModelForObjectDetection.from_pretrained(
                model, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise ValueError(
                f"{model} is no detector that transformers can load ({str(error).splitlines()[0]})."
                " Give an object-detection model's name or folder, an .onnx file or an .npz file."
            ) from None
        self._people = person_classes(self._network.config.id2label, model)
        self.batched = torch.cuda.is_available()
        self._network.to("cuda" if self.batched else "cpu").eval()

    def detect(self, rgb: np.ndarray) -> Detections:
        """Find the people in an RGB uint8 image of shape (height, width, 3), best first."""
        return self.detect_all([rgb])[0]

    def detect_all(self, images: Sequence[np.ndarray]) -> list[Detections]:
        """The same for several images. Those of one size go through the network together."""
        found: dict[int, Detections] = {}
        for shape in {rgb.shape for rgb in images}:  # padding would change the results
            rows = [row for row, rgb in enumerate(images) if rgb.shape == shape]
            found.update(zip(rows, self._detect_alike([images[row] for row in rows]), strict=True))
        return [
            found[row].of_heights(self.min_height, self.max_height) for row in range(len(images))
        ]

    def _detect_alike(self, images: list[np.ndarray]) -> list[Detections]:
        import torch

        check_rgb(images[0])
        device = self._network.device
        tensors = [torch.from_numpy(rgb.copy()).to(device).permute(2, 0, 1) for rgb in images]
        inputs = self._processor(tensors, return_tensors="pt", input_data_format="channels_first")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(device, self._network.dtype))
        results = self._processor.post_process_object_detection(
            outputs, threshold=LEAST_SCORE, target_sizes=[rgb.shape[:2] for rgb in images]
        )
        found = []
        for result in results:
            corners, scores, labels = (
                result[name].double().cpu().numpy() for name in ("boxes", "scores", "labels")
            )
            people = np.isin(labels, self._people)
            found.append(Detections.from_corners(corners[people], scores[people]).best_first())
        return found
