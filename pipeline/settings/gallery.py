"""`[gallery]`: what is kept."""

from pydantic import Field

from pipeline.settings.section import Section


class GallerySettings(Section):
    crops_per_track: int = Field(
        default=8, ge=1, le=100, description="Crops kept of each track. Each costs about 25 kB."
    )
