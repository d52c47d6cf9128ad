"""Reading and writing `site.toml`."""

import json
import textwrap
import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, model_validator

from pipeline.settings.cameras import CameraSettings
from pipeline.settings.gallery import GallerySettings
from pipeline.settings.hub import HubSettings
from pipeline.settings.metrics import MetricsSettings
from pipeline.settings.people import PeopleSettings
from pipeline.settings.section import Section
from pipeline.settings.server import ServerSettings
from pipeline.settings.vision import DetectionSettings, TrackingSettings
from pipeline.settings.watches import WatchSettings
from pipeline.video.address import is_live

MAX_FILE_BYTES = 1 << 20


class Settings(Section):
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    gallery: GallerySettings = GallerySettings()
    people: PeopleSettings = PeopleSettings()
    watches: WatchSettings = WatchSettings()
    hub: HubSettings = HubSettings()
    server: ServerSettings = ServerSettings()
    metrics: MetricsSettings = MetricsSettings()
    cameras: dict[str, CameraSettings] = Field(default={})

    @model_validator(mode="after")
    def _cameras_make_sense(self) -> Self:
        for name, camera in self.cameras.items():
            if camera.source is None and not camera.describes_view:
                raise ValueError(f"cameras.{name}.source is missing")
            smallest = camera.min_height or self.detection.min_height
            tallest = camera.max_height or self.detection.max_height
            if tallest and tallest < smallest:
                raise ValueError(
                    f"cameras.{name} has max_height {tallest:g} below min_height {smallest:g}"
                )
        return self

    def camera(self, name: str) -> CameraSettings:
        """A camera's table, in whatever letter case, or the defaults if it has none."""
        tables = (one for key, one in self.cameras.items() if key.casefold() == name.casefold())
        return next(tables, CameraSettings())


def read_settings(path: Path) -> Settings:
    """Read a `site.toml`. Relative paths in it start from its folder."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is over the limit of 1 MB. Is it the right file?")
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}".lstrip(": ")
            for e in error.errors()
        )
        raise ValueError(f"Correct {path}: {'; '.join(faults).rstrip('.')}.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not TOML in UTF-8: {error}. Text goes in quotes, and a Windows path "
            "in single quotes."
        ) from None

    def located(section: Section, *fields: str) -> Section:
        given = {field: getattr(section, field) for field in fields}
        paths = {field: text for field, text in given.items() if text and not is_live(text)}
        return section.model_copy(
            update={key: str(path.parent / Path(text).expanduser()) for key, text in paths.items()}
        )

    cameras = {
        name: located(camera, "source", "password_file", "ca_file")
        for name, camera in settings.cameras.items()
    }
    detection = located(settings.detection, "model")
    model = path.parent / Path(settings.detection.model or "").expanduser()
    if not model.exists() and model.suffix not in (".npz", ".onnx"):  # a published model's name
        detection = settings.detection
    return settings.model_copy(update={"cameras": cameras, "detection": detection})


def settings_template() -> str:
    """A `site.toml` that shows every setting, commented out at its default."""
    lines = ["# A Retrace site. Relative paths start from this folder."]
    for name, section in Settings():
        if isinstance(section, Section):
            lines += ["", f"[{name}]", *_lines(type(section))]
    lines += [
        "",
        "# One table for each camera. `retrace run` reads them all when it is given no source.",
        "# [cameras.gate]",
        *_lines(CameraSettings),
    ]
    return "\n".join(lines) + "\n"


def _lines(section: type[Section]) -> list[str]:
    lines = []
    for key, field in section.model_fields.items():
        lines += [f"# {line}" for line in textwrap.wrap(field.description or "", 96)]
        extra = field.json_schema_extra
        if isinstance(extra, dict) and "written" in extra:  # new sites start with this value
            lines += [f"{key} = {json.dumps(extra['written'])}"]
        else:
            lines += [f"# {key} = {json.dumps((field.examples or [field.default])[0])}"]
    return lines
