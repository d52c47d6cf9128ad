"""The linker's view of the tracks: in order of time, to read only those around a moment."""

import math
from collections.abc import Container, Iterable
from typing import NamedTuple

from pipeline.store.people import IN_LIST, PINNED, as_list, set_people
from pipeline.store.reader import GalleryReader

# Live tracks come in order of time, and so are settled from the start. Those of files are not.
TABLES = """
CREATE TABLE sightings (
    track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
    timeline INTEGER NOT NULL,
    departure REAL NOT NULL,
    settled INTEGER NOT NULL
);
CREATE INDEX sightings_by_time ON sightings (timeline, departure);
CREATE INDEX unsettled_sightings ON sightings (timeline, departure) WHERE NOT settled;
"""

_TRACKS = "tracks JOIN recordings ON recordings.id = recording"
_SELECT = (
    "SELECT camera, recordings.timeline, origin + first_seen, origin + last_seen, tracks.id, "
    f"crop_count, person, {PINNED} FROM {_TRACKS} WHERE crop_count > 0 AND NOT hidden AND tracks.id"
)


class Sighting(NamedTuple):
    """Sorting these gives one order, whatever the order in which they were stored."""

    camera: str
    timeline: int
    arrival: float
    departure: float
    track: int
    crops: int
    person: int | None
    pinned: bool


def read_sightings(gallery: GalleryReader, tracks: Iterable[int]) -> list[Sighting]:
    """Those of the tracks that can be linked."""
    rows = gallery.database.execute(f"{_SELECT} {IN_LIST}", (as_list(tracks),))
    return sorted(map(Sighting._make, rows))


def note_sightings(gallery: GalleryReader, tracks: Iterable[int]) -> None:
    """Enter new or changed tracks, and take those that are now hidden from their people."""
    run, listed = gallery.database.execute, (as_list(tracks),)
    run(f"DELETE FROM sightings WHERE track {IN_LIST}", listed)
    run(
        "INSERT INTO sightings SELECT tracks.id, timeline, origin + last_seen, live "
        f"FROM {_TRACKS} WHERE tracks.id {IN_LIST} AND NOT hidden",
        listed,
    )
    hidden = run(f"SELECT id FROM tracks WHERE id {IN_LIST} AND hidden AND NOT {PINNED}", listed)
    set_people(gallery, dict.fromkeys(track for (track,) in hidden))


def without_person(gallery: GalleryReader) -> list[int]:
    query = "SELECT id FROM tracks WHERE person IS NULL AND NOT hidden"
    return [track for (track,) in gallery.database.execute(query)]


def unsettled(gallery: GalleryReader) -> list[int]:
    query = "SELECT track FROM sightings WHERE NOT settled ORDER BY timeline, departure"
    return [track for (track,) in gallery.database.execute(query)]


def before(gallery: GalleryReader, timeline: int, moment: float, count: int) -> list[int]:
    """The last tracks to leave by a moment, and if those are too few, of earlier timelines."""
    query = (
        "SELECT track FROM sightings WHERE (timeline, departure) <= (?, ?) "
        "ORDER BY timeline DESC, departure DESC LIMIT ?"
    )
    return [track for (track,) in gallery.database.execute(query, (timeline, moment, count))]


def after(gallery: GalleryReader, timeline: int, moment: float, count: int) -> list[int]:
    query = (
        "SELECT track FROM sightings WHERE (timeline, departure) > (?, ?) "
        "ORDER BY timeline, departure LIMIT ?"
    )
    return [track for (track,) in gallery.database.execute(query, (timeline, moment, count))]


def first_unsettled(gallery: GalleryReader) -> tuple[int, float] | None:
    """The timeline and the moment just before the first unsettled track leaves."""
    query = "SELECT timeline, departure FROM sightings WHERE NOT settled ORDER BY 1, 2 LIMIT 1"
    row = gallery.database.execute(query).fetchone()
    return row and (row[0], math.nextafter(row[1], -math.inf))


def mark_settled(gallery: GalleryReader, tracks: Iterable[int]) -> None:
    query = f"UPDATE sightings SET settled = 1 WHERE track {IN_LIST} AND NOT settled"
    gallery.database.execute(query, (as_list(tracks),))


def unsettle_all(gallery: GalleryReader) -> None:
    gallery.database.execute("UPDATE sightings SET settled = 0")


def newest_tracks(gallery: GalleryReader, count: int) -> list[tuple[int, int, int, float]]:
    """Each one's id, person (or minus its id), number of crops and time of storing."""
    query = (
        "SELECT id, coalesce(person, -id), crop_count, stored_at FROM tracks "
        "WHERE crop_count > 0 AND NOT hidden ORDER BY id DESC LIMIT ?"
    )
    return gallery.database.execute(query, (count,)).fetchall()


def is_held(gallery: GalleryReader, person: int, besides: Container[int]) -> bool:
    """Whether the person has other tracks that are theirs for good."""
    query = (
        "SELECT id FROM tracks LEFT JOIN sightings ON track = id "
        f"WHERE person = ? AND (settled OR {PINNED})"
    )
    return any(track not in besides for (track,) in gallery.database.execute(query, (person,)))


def of_person(gallery: GalleryReader, person: int, besides: int) -> list[Sighting]:
    rows = gallery.database.execute(f"{_SELECT} != ? AND person = ?", (besides, person))
    return list(map(Sighting._make, rows))
