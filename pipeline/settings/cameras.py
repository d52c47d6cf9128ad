"""`[cameras.NAME]`: where a camera's pictures come from."""

from pydantic import Field

from pipeline.settings.section import Section


class CameraSettings(Section):
    source: str = Field(min_length=1)
    fps: float | None = Field(default=None, gt=0)
