"""How a site's cameras are doing, asked from any process."""

import os
from contextlib import suppress

from msgspec import msgpack

from pipeline.site import Site
from pipeline.transport.control import NoHub, ask
from pipeline.transport.reports import CameraHealth
from pipeline.video.address import is_live, redact

__all__ = ["CameraHealth", "camera_health", "prometheus_text"]


def camera_health(site: str | os.PathLike[str]) -> list[CameraHealth]:
    """The cameras of the current run, and as "stopped" the others that the site knows, by name."""
    opened = Site(site)
    running: list[CameraHealth] = []
    with suppress(NoHub):
        answer = ask(site, "monitor", msgpack.encode(None), reply=bytes)
        running = msgpack.decode(answer, type=list[CameraHealth])
    cameras = {health.camera.casefold(): health for health in [*_stopped(opened), *running]}
    return [health for _, health in sorted(cameras.items())]


def prometheus_text(site: str | os.PathLike[str]) -> str:
    """`camera_health` in Prometheus's text format."""
    from pipeline.health.prometheus import metrics_text

    return metrics_text(camera_health(site))


def _stopped(site: Site) -> list[CameraHealth]:
    sources: dict[str, str] = {}
    with suppress(FileNotFoundError), site.reading() as gallery:  # a new site has no gallery
        latest = "SELECT camera, source, max(id) FROM recordings GROUP BY camera"
        sources = {camera: source for camera, source, _ in gallery.database.execute(latest)}
    for name, camera in site.settings.cameras.items():
        sources[name] = redact(camera.source or sources.get(name, ""))
    return [
        CameraHealth(name, "stopped", is_live(source), source) for name, source in sources.items()
    ]
