"""Cameras: health, previews and metrics."""

from dataclasses import make_dataclass
from typing import Any

from fastapi import APIRouter, Response
from msgspec import structs
from pydantic import BaseModel

from deploy.api.access import Viewer
from deploy.api.context import Served
from deploy.api.shapes import Jpeg
from pipeline.health import CameraHealth, camera_health, prometheus_text
from pipeline.previews import preview

router = APIRouter(tags=["Cameras"])

UNWELL = {"connecting", "down", "silent"}
Camera: Any = make_dataclass(
    "Camera", [(one.name, one.type) for one in structs.fields(CameraHealth)]
)


class Health(BaseModel):
    ok: bool
    cameras: list[Camera]


class PrometheusText(Response):
    media_type = "text/plain; version=0.0.4"


@router.get("/cameras")
def list_cameras(served: Served, account: Viewer) -> list[Camera]:
    """Every camera of the site, whether or not a run is going."""
    return [Camera(**structs.asdict(health)) for health in camera_health(served.site)]


@router.get(
    "/cameras/{name:path}/preview",
    response_class=Jpeg,
    responses={204: {"description": "There is no picture now."}},
)
def camera_preview(name: str, served: Served, account: Viewer) -> Response:
    """The latest frame with boxes and ids. Asking starts the pictures, for a few seconds."""
    jpeg = preview(served.site, name)
    return Jpeg(jpeg) if jpeg else Response(status_code=204)


@router.get("/health", responses={503: {"model": Health}})
def health(response: Response, served: Served, account: Viewer) -> Health:
    """The status is 503 while a camera gives no frames, or a live one is not being run."""
    cameras = list_cameras(served, account)
    listed = {name.casefold() for name in served.site.settings.cameras}
    ok = not any(
        one.state in UNWELL
        or (one.live and one.state == "stopped" and one.camera.casefold() in listed)
        for one in cameras
    )
    response.status_code = 200 if ok else 503
    return Health(ok=ok, cameras=cameras)


@router.get("/metrics", response_class=PrometheusText)
def metrics(served: Served, account: Viewer) -> Response:
    """Each camera's rate, lag, drops and reconnects, for Prometheus."""
    return PrometheusText(prometheus_text(served.site))
