"""What footage the gallery holds, and where in it each crop was seen."""

from dataclasses import dataclass
from typing import NamedTuple

from pipeline.store.reader import GalleryReader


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
            coalesce(
                CASE WHEN finished THEN coalesce(clip_offset + clip_duration, length) END,
                (SELECT max(last_seen) FROM tracks WHERE recording = recordings.id),
                clip_offset
            ),
            frames, finished, clip_offset > 0 OR clip_duration IS NOT NULL
        FROM recordings WHERE frames > 0 ORDER BY timeline, origin + clip_offset, camera
        """
    )
    return [Footage(*row) for row in rows]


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
