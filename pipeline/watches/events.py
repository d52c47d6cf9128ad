"""What a watch reports when it fires."""

import json
import math
import os
from dataclasses import dataclass

from pipeline.site import Site
from pipeline.store import GalleryReader, Track


@dataclass(frozen=True)
class Event:
    """A track came within a watch's threshold, at the Unix time `time`. Ids only go up."""

    id: int
    watch: int
    watch_name: str
    track: Track
    distance: float
    confidence: float
    time: float

    def to_json(self) -> str:
        """One line. It leaves out the track's source, which is the site's own business."""
        seen = {
            key: getattr(self.track, key) for key in ("camera", "start", "started_at", "person")
        }
        return json.dumps({"event": "match", **vars(self), "track": self.track.id, **seen})


def list_events(
    site: str | os.PathLike[str], watch: int | None = None, after: int = 0, limit: int = 100
) -> list[Event]:
    """The events that follow the id `after`, oldest first: what a listener missed."""
    with Site(site).reading() as gallery:
        return read_events(gallery, watch, after, limit=limit)


def latest_event(gallery: GalleryReader) -> int:
    return gallery.database.execute("SELECT coalesce(max(id), 0) FROM alerts").fetchone()[0]


def read_events(
    gallery: GalleryReader,
    watch: int | None = None,
    after: int = 0,
    before: int | None = None,
    limit: int = -1,
    newest_first: bool = False,
) -> list[Event]:
    rows = gallery.database.execute(
        "SELECT alerts.id, watch, name, track, distance, confidence, time "
        "FROM alerts JOIN watches ON watches.id = watch WHERE alerts.id > ? AND alerts.id < ? "
        f"AND (? IS NULL OR watch = ?) ORDER BY 1 {'DESC' if newest_first else ''} LIMIT ?",
        (after, math.inf if before is None else before, watch, watch, limit),
    ).fetchall()
    tracks = gallery.tracks_by_id([row[3] for row in rows])
    return [
        Event(key, fired, name, track, *scores)
        for (key, fired, name, _, *scores), track in zip(rows, tracks, strict=True)
    ]
