"""`[gallery]`: what is kept, and for how long."""

from pydantic import Field

from pipeline.settings.section import Section


class GallerySettings(Section):
    # A site.toml that does not mention retention deletes nothing; a new one mentions it.
    retention_days: float | None = Field(
        default=None,
        gt=0,
        strict=True,
        json_schema_extra={"written": 30},
        description="A run erases tracks this many days after they were stored, unless they are "
        "labelled or a watch's probe. Remove the line to keep everything.",
    )
    crops_per_track: int = Field(
        default=8, ge=1, le=100, description="Crops kept of each track. Each costs about 8 kB."
    )
