"""Tracks and their crops."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from deploy.api.access import Viewer
from deploy.api.context import Served
from deploy.api.shapes import Cameras, Id, Jpeg, Limit, TrackOut, When, next_page, show_tracks
from pipeline.clock_time import parse_when
from pipeline.store import TrackFilter

router = APIRouter(tags=["Gallery"])


class TrackPage(BaseModel):
    tracks: list[TrackOut]
    next: int | None = Field(description="Pass it as `before` for the next page.")


@router.get("/tracks")
def list_tracks(
    served: Served,
    account: Viewer,
    camera: Annotated[Cameras, Query(default_factory=list)],
    since: When | None = None,
    until: When | None = None,
    direction: str | None = None,
    limit: Limit = 60,
    before: Id | None = None,
    after: Id | None = None,
) -> TrackPage:
    """Newest first. To follow arrivals, ask again with the newest id as `after`."""
    wanted = TrackFilter(camera, parse_when(since), parse_when(until, end=True), direction or None)
    with served.site.reading() as gallery:
        found = gallery.tracks(wanted, limit + 1, before, after, newest_first=True)
        return TrackPage(
            tracks=show_tracks(gallery, found[:limit]),
            next=next_page([track.id for track in found], limit),
        )


@router.get("/tracks/{track}")
def get_track(track: Id, served: Served, account: Viewer) -> TrackOut:
    with served.site.reading() as gallery:
        return show_tracks(gallery, [gallery.track(track)])[0]


@router.get("/tracks/{track}/picture", response_class=Jpeg)
def track_picture(track: Id, served: Served, account: Viewer) -> Response:
    """Its best crop."""
    with served.site.reading() as gallery:
        return Jpeg(gallery.jpeg(gallery.best_crop(track)))


@router.get("/crops/{crop}", response_class=Jpeg)
def crop_picture(crop: Id, served: Served, account: Viewer) -> Response:
    with served.site.reading() as gallery:
        return Jpeg(gallery.jpeg(crop))
