"""The linker's view of the tracks: in order of time, to read only those around a moment."""

from collections.abc import Iterable
from typing import NamedTuple

from pipeline.store.people import PINNED, set_people
from pipeline.store.reader import GalleryReader, as_list
from pipeline.store.schema import IN_LIST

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
    "SELECT camera, timeline, origin + first_seen, origin + last_seen, tracks.id, crop_count, "
    f"person, {PINNED} FROM {_TRACKS} WHERE crop_count > 0 AND NOT hidden"
)
_ORDER = "timeline, departure, track"

type Position = tuple[int, float, int]
"""A place in the order of time: a timeline, a moment of departure, and a track to break ties."""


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

    @property
    def position(self) -> Position:
        return self.timeline, self.departure, self.track


def read_sightings(gallery: GalleryReader, tracks: Iterable[int]) -> list[Sighting]:
    """Those of the tracks that can be linked."""
    rows = gallery.database.execute(f"{_SELECT} AND tracks.id {IN_LIST}", (as_list(tracks),))
    return sorted(map(Sighting._make, rows))


def note_sightings(gallery: GalleryReader, tracks: Iterable[int], settled: bool = True) -> None:
    """Enter new or changed tracks, and take those that are now hidden from their people."""
    run, listed = gallery.database.execute, as_list(tracks)
    run(f"DELETE FROM sightings WHERE track {IN_LIST}", (listed,))
    run(
        "INSERT INTO sightings SELECT tracks.id, timeline, origin + last_seen, live AND ? "
        f"FROM {_TRACKS} WHERE tracks.id {IN_LIST} AND crop_count > 0 AND NOT scenery",
        (settled, listed),
    )
    query = f"SELECT id FROM tracks WHERE id {IN_LIST} AND hidden AND NOT {PINNED}"
    set_people(gallery, dict.fromkeys(_ids(gallery, query, listed)))


def before(gallery: GalleryReader, position: Position, count: int) -> list[int]:
    """The last tracks to leave up to a position, latest first, then those of earlier timelines."""
    query = (
        f"SELECT track FROM sightings WHERE ({_ORDER}) <= (?, ?, ?) "
        "ORDER BY timeline DESC, departure DESC, track DESC LIMIT ?"
    )
    return _ids(gallery, query, *position, count)


def after(gallery: GalleryReader, position: Position, count: int) -> list[int]:
    query = f"SELECT track FROM sightings WHERE ({_ORDER}) > (?, ?, ?) ORDER BY {_ORDER} LIMIT ?"
    return _ids(gallery, query, *position, count)


def without_person(gallery: GalleryReader) -> list[int]:
    return _ids(gallery, "SELECT id FROM tracks WHERE person IS NULL AND NOT hidden")


def unsettled(gallery: GalleryReader) -> list[int]:
    return _ids(gallery, f"SELECT track FROM sightings WHERE NOT settled ORDER BY {_ORDER}")


def before_unsettled(gallery: GalleryReader) -> Position | None:
    """The position just before the first unsettled track."""
    query = "SELECT timeline, departure, track - 1 FROM sightings WHERE NOT settled"
    return gallery.database.execute(f"{query} ORDER BY {_ORDER} LIMIT 1").fetchone()


def mark_settled(gallery: GalleryReader, tracks: Iterable[int]) -> None:
    query = f"UPDATE sightings SET settled = 1 WHERE track {IN_LIST} AND NOT settled"
    gallery.database.execute(query, (as_list(tracks),))


def unsettle_all(gallery: GalleryReader) -> None:
    gallery.database.execute("UPDATE sightings SET settled = 0")


def held_by(gallery: GalleryReader, person: int) -> set[int]:
    """A person's tracks, without those that are still to be settled."""
    query = (
        "SELECT id FROM tracks LEFT JOIN sightings ON track = id "
        f"WHERE person = ? AND (settled IS NOT 0 OR {PINNED})"
    )
    return set(_ids(gallery, query, person))


def newest_tracks(gallery: GalleryReader, count: int) -> list[tuple[int, int, int, float]]:
    """Each one's id, person (or minus its id), number of crops and time of storing."""
    query = (
        "SELECT id, coalesce(person, -id), crop_count, stored_at FROM tracks "
        "WHERE crop_count > 0 AND NOT hidden ORDER BY id DESC LIMIT ?"
    )
    return gallery.database.execute(query, (count,)).fetchall()


def _ids(gallery: GalleryReader, query: str, *parameters: object) -> list[int]:
    return [track for (track,) in gallery.database.execute(query, parameters)]
