"""Reading and writing `site.toml`."""

import json
import textwrap
import tomllib
from pathlib import Path

from pydantic import ValidationError

from pipeline.settings.cameras import CameraSettings
from pipeline.settings.gallery import GallerySettings
from pipeline.settings.hub import HubSettings
from pipeline.settings.people import PeopleSettings
from pipeline.settings.section import Section
from pipeline.settings.vision import DetectionSettings, TrackingSettings
from pipeline.settings.watches import WatchSettings

MAX_FILE_BYTES = 1 << 20


class Settings(Section):
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    gallery: GallerySettings = GallerySettings()
    people: PeopleSettings = PeopleSettings()
    watches: WatchSettings = WatchSettings()
    hub: HubSettings = HubSettings()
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

    def located(section: Section, field: str) -> Section:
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
    for name in ("detection", "tracking", "gallery", "people", "watches", "hub"):
        lines += ["", f"[{name}]"]
        for key, field in type(getattr(Settings(), name)).model_fields.items():
            lines += [f"# {line}" for line in textwrap.wrap(field.description or "", 96)]
            lines += [f"# {key} = {json.dumps((field.examples or [field.default])[0])}"]
    return "\n".join(lines) + "\n"
