"""What footage the gallery holds, and where in it each crop was seen."""

from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

from pipeline.store.reader import GalleryReader
from pipeline.store.streams import stream_of


@dataclass(frozen=True)
class Footage:
    """One stored recording. `since` and `until` are seconds into its source, `frames` the last."""

    id: int
    camera: str
    source: str
    timeline: int
    origin: float
    since: float
    until: float
    frames: int
    finished: bool
    is_clip: bool


class CropPlace(NamedTuple):
    id: int
    tracklet: int
    frame: int
    time: float
    quality: float


def read_footage(gallery: GalleryReader) -> list[Footage]:
    """The recordings of which anything was processed, in order of time."""
    rows = gallery.database.execute(
        """
        SELECT id, camera, source, timeline, origin, clip_offset,
            iif(finished, min(length, coalesce(clip_offset + clip_duration, length)), NULL),
            frames, finished, clip_offset > 0 OR clip_duration IS NOT NULL
        FROM recordings WHERE frames > 0 ORDER BY timeline, origin + clip_offset, camera
        """
    )
    return [
        replace(one, until=max(one.since, _reached(gallery, one.id))) if one.until is None else one
        for one in starmap(Footage, rows)
    ]


def crop_places(gallery: GalleryReader, track: int) -> list[CropPlace]:
    """A track's crops, in order of time."""
    query = "SELECT id, tracklet, frame, time, quality FROM crops WHERE track = ? ORDER BY time"
    return list(map(CropPlace._make, gallery.database.execute(query, (track,))))


def track_states(
    gallery: GalleryReader, recording: int
) -> list[tuple[int, float, float, int | None, bool]]:
    """The id, start, end, person and hiddenness of a recording's tracks, in order of time."""
    query = (
        "SELECT id, first_seen, last_seen, person, hidden FROM tracks WHERE recording = ? "
        "ORDER BY first_seen, last_seen, id"
    )
    return gallery.database.execute(query, (recording,)).fetchall()


def tracks_with_crops(gallery: GalleryReader) -> set[int]:
    return {id for (id,) in gallery.database.execute("SELECT id FROM tracks WHERE crop_count > 0")}


def _reached(gallery: GalleryReader, recording: int) -> float:
    """The last known time of a recording that is live, unfinished or from an older Retrace."""
    stream = stream_of(gallery.database, recording)
    query = "SELECT coalesce(max(last_seen), 0) FROM tracks WHERE recording = ?"
    (last_seen,) = gallery.database.execute(query, (recording,)).fetchone()
    return max(last_seen, stream.time if stream else 0)
