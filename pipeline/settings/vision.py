"""`[detection]` and `[tracking]`."""

from pydantic import Field

from detection.detections import SMALLEST_HEIGHT, Detector
from pipeline.settings.section import Section


class DetectionSettings(Section):
    min_height: float = Field(
        default=55,
        ge=SMALLEST_HEIGHT,
        description="The smallest person, in pixels. Doubling it quarters the work.",
    )
    max_height: float | None = Field(
        default=None,
        ge=SMALLEST_HEIGHT,
        examples=[400],
        description="The tallest person; by default the whole frame.",
    )
    per_second: float = Field(
        default=5,
        gt=0,
        description="Detector runs a second. More follow crowds better, at more cost.",
    )
    model: str | None = Field(
        default=None,
        examples=["detector.npz"],
        description="A file from `retrace train detector`, a YOLO model's .onnx file, or the name "
        "or folder of a transformers model, such as facebook/detr-resnet-50.",
    )

    def build_detector(self) -> Detector:
        from detection import load_detector  # with Numba, which most commands can do without

        return load_detector(self.model, self.min_height, self.max_height)


class TrackingSettings(Section):
    per_second: float = Field(
        default=10,
        gt=0,
        description="Optical flow runs a second; the frames between are interpolated.",
    )
    patience: float = Field(
        default=0.9,
        gt=0,
        le=60,
        description="Seconds that a box is carried without a detection. With more, it is likelier "
        "to slide onto someone else.",
    )
    max_gap: float = Field(
        default=5,
        ge=0,
        le=600,
        description="Seconds that someone may be hidden and keep their track. With more, strangers "
        "are joined more often.",
    )
