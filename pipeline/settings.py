"""The settings in a site's `site.toml`. Each field's description becomes its comment there."""

import json
import textwrap
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from detection import AcfDetector
from detection.acf.detector import SMALLEST_HEIGHT

MAX_FILE_BYTES = 1 << 20


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _has_no_escapes(cls, value: object) -> object:
        if isinstance(value, str) and any(letter < " " for letter in value):
            raise ValueError("a backslash was read as an escape; put the path in single quotes")
        return value


class CameraSettings(_Section):
    source: str = Field(min_length=1)
    fps: float | None = Field(default=None, gt=0)


class DetectionSettings(_Section):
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
        default=None, examples=["detector.npz"], description="A file from `retrace train detector`."
    )

    def build_detector(self) -> AcfDetector:
        return AcfDetector(self.model, self.min_height, self.max_height)


class TrackingSettings(_Section):
    per_second: float = Field(
        default=15,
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


class GallerySettings(_Section):
    crops_per_track: int = Field(
        default=8, ge=1, le=100, description="Crops kept of each track. Each costs about 25 kB."
    )


class Settings(_Section):
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    gallery: GallerySettings = GallerySettings()
    cameras: dict[str, CameraSettings] = {}


def read_settings(path: Path) -> Settings:
    """Read a `site.toml`. Relative paths in it start from its folder."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is over the limit of 1 MB. Is it the right file?")
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ValueError(f"Correct {path}: {'; '.join(faults)}.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not TOML in UTF-8: {error}. Text goes in quotes, and a Windows path "
            "in single quotes."
        ) from None

    def located(section: _Section, field: str) -> _Section:
        given = getattr(section, field)
        return section.model_copy(
            update={field: given and str(path.parent / Path(given).expanduser())}
        )

    cameras = {name: located(camera, "source") for name, camera in settings.cameras.items()}
    return settings.model_copy(
        update={"cameras": cameras, "detection": located(settings.detection, "model")}
    )


def settings_template() -> str:
    """A `site.toml` that shows every setting, commented out at its default."""
    lines = [
        "# A Retrace site. Relative paths start from this folder.",
        "",
        "# One table for each camera that `retrace run` reads when it is given no source.",
        "# [cameras.gate]",
        '# source = "gate.mp4"  # a video file or a folder of frames',
        "# fps = 25  # only where the source states no frame rate, or a wrong one",
    ]
    for name in ("detection", "tracking", "gallery"):
        lines += ["", f"[{name}]"]
        for key, field in type(getattr(Settings(), name)).model_fields.items():
            lines += [f"# {line}" for line in textwrap.wrap(field.description or "", 96)]
            lines += [f"# {key} = {json.dumps((field.examples or [field.default])[0])}"]
    return "\n".join(lines) + "\n"
