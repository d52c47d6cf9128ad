"""What the `[cameras.NAME]` tables mean for a run."""

from collections.abc import Sequence

from pipeline.camera.view import View
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.video.pixels import Size


def listed_recordings(settings: Settings) -> list[Recording]:
    """The sources in a site's settings."""
    return [
        Recording(
            name,
            camera.source,
            camera.fps,
            started_at=camera.start.timestamp() if camera.start else None,
        )
        for name, camera in settings.cameras.items()
        if camera.source
    ]


def view_of(settings: Settings, name: str, size: Size) -> View:
    """Where people count in a camera's frames of this size."""

    def in_pixels(polygon: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(x * size[0], y * size[1]) for x, y in polygon]

    camera = settings.camera(name)
    region = in_pixels(camera.region) if camera.region else None
    masks = [in_pixels(mask) for mask in camera.masks]
    return View(region, masks, camera.min_height, camera.max_height)
