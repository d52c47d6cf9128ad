"""Watches, and their alerts as a list and as a stream."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field

from deploy.api.access import Operator, Viewer, identify
from deploy.api.context import Served, ServedSite
from deploy.api.search import MatchOut, Probe
from deploy.api.shapes import Id, Jpeg, Limit, Name, TrackOut, next_page, with_shown_tracks
from pipeline import watches
from pipeline.store import GalleryReader
from pipeline.watches.editing import LARGEST_TOP
from pipeline.watches.events import latest_event, read_events

router = APIRouter(tags=["Watches"])

LOOK_EVERY = 0.5  # seconds; the run may be another process, so a stream reads the gallery


class NewWatch(Probe):
    name: Name = ""
    top: int = Field(10, ge=1, le=LARGEST_TOP)


class CandidateOut(MatchOut):
    seconds_listed: float


@dataclass(frozen=True)
class WatchOut(watches.Watch):
    """A standing search. `persistence` is the seconds that a match has stayed in the top k."""

    shortlist: list[CandidateOut]  # type: ignore[assignment]


class Alert(BaseModel):
    id: int
    watch: int
    watch_name: str
    track: TrackOut
    distance: float
    confidence: float
    time: float = Field(description="When it fired, in Unix time.")


class AlertPage(BaseModel):
    alerts: list[Alert]
    next: int | None


@router.get("/watches")
def list_watches(served: Served, account: Viewer) -> list[WatchOut]:
    found = watches.list_watches(served.site)
    with served.site.reading() as gallery:
        return [_show(gallery, watch) for watch in found]


@router.post("/watches", status_code=201)
def add_watch(new: NewWatch, served: Served, account: Operator) -> WatchOut:
    """It ranks the tracks that are stored from now on."""
    watch = watches.add_watch(served.site, **new.arguments(), account=account.name)
    return get_watch(watch, served, account)


@router.get("/watches/{watch}")
def get_watch(watch: Id, served: Served, account: Viewer) -> WatchOut:
    found = watches.find_watch(served.site, watch)
    with served.site.reading() as gallery:
        return _show(gallery, found)


@router.get("/watches/{watch}/picture", response_class=Jpeg)
def watch_picture(watch: Id, served: Served, account: Viewer) -> Response:
    return Jpeg(watches.watch_picture(served.site, watch))


@router.delete("/watches/{watch}", status_code=204)
def remove_watch(watch: Id, served: Served, account: Operator) -> None:
    watches.remove_watch(served.site, watch, account=account.name)


@router.get("/alerts")
def list_alerts(
    served: Served,
    account: Viewer,
    watch: Id | None = None,
    limit: Limit = 50,
    before: Id | None = None,
    after: Id = 0,
) -> AlertPage:
    """Newest first."""
    alerts = _alerts(
        served, watch=watch, after=after, before=before, limit=limit + 1, newest_first=True
    )
    return AlertPage(alerts=alerts[:limit], next=next_page([one.id for one in alerts], limit))


def _stream_start(
    served: Served, after: Id | None = None, last_event_id: Annotated[Id | None, Header()] = None
) -> int:
    """A dependency, so that it is settled before the client hears that the stream is open."""
    if (given := after if last_event_id is None else last_event_id) is not None:
        return given
    with served.site.reading() as gallery:
        return latest_event(gallery)


@router.get("/alerts/stream", response_class=EventSourceResponse)
async def stream_alerts(
    request: Request, served: Served, account: Viewer, after: Annotated[int, Depends(_stream_start)]
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events named `alert`: new ones, or those after an id. It ends with the login."""
    yield ServerSentEvent(id=str(after), retry=2000)
    while not served.stopping.is_set():
        try:
            alerts = await run_in_threadpool(_news, request, served, after)
        except HTTPException, OSError:  # the client comes back, and is then told why
            return
        for alert in alerts:
            after = alert.id
            yield ServerSentEvent(event="alert", id=str(alert.id), data=alert)
        await asyncio.sleep(LOOK_EVERY)


def _news(request: Request, served: ServedSite, after: int) -> list[Alert]:
    alerts = _alerts(served, after=after, limit=200)
    identify(request)
    return alerts


def _alerts(served: ServedSite, **query: Any) -> list[Alert]:
    with served.site.reading() as gallery:
        return [Alert(**one) for one in with_shown_tracks(gallery, read_events(gallery, **query))]


def _show(gallery: GalleryReader, watch: watches.Watch) -> WatchOut:
    shortlist = [CandidateOut(**one) for one in with_shown_tracks(gallery, watch.shortlist)]
    fields: dict[str, Any] = vars(watch) | {"shortlist": shortlist}
    return WatchOut(**fields)
