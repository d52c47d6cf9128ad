"""Reading the gallery. A reader sees one snapshot, while a run may be writing."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.camera.crops import decode_crop
from pipeline.store.schema import IN_LIST
from pipeline.store.sums import Means
from pipeline.store.track import WALL_CLOCK, NotFound, Track, TrackFilter
from pipeline.transport.messages import unpack_path, unpack_vectors
from tracking.tracklets import FRAME

# CROSS JOIN keeps SQLite walking the tracks in order of id, so that a page stops early.
_SELECT_TRACKS = """
SELECT tracks.id, camera, source, first_seen, last_seen, person, direction,
    recording, timeline, origin, stored_at, hidden
FROM tracks CROSS JOIN recordings ON recordings.id = recording
"""


class GalleryReader:
    """Queries on a connection. A centred vector is less its camera's mean at that time."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._run = database.execute

    def fingerprint(self) -> str:
        """That of the matcher which made the vectors."""
        return self._run("SELECT fingerprint FROM gallery").fetchone()[0]

    def size(self) -> int:
        """In bytes."""
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return self._run(query).fetchone()[0]

    def cameras(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM cameras ORDER BY name")]

    def recordings(self, camera: str) -> list[tuple[int, int]]:
        """The id and the frame count of each of a camera's recordings, in the order added."""
        query = "SELECT id, frames FROM recordings WHERE camera = ? ORDER BY id"
        return self._run(query, (camera,)).fetchall()

    def progress(self, recording: int) -> tuple[int, int, bool]:
        """A recording's last stored frame, its highest tracklet number, and if it is finished."""
        frames, highest, finished = self._run(
            "SELECT frames, (SELECT max(number) FROM tracklets WHERE recording = ?1), finished "
            "FROM recordings WHERE id = ?1",
            (recording,),
        ).fetchone()
        return frames, highest or 0, bool(finished)

    def track_count(self) -> int:
        """The number of tracks that a search compares: those with crops, and not hidden."""
        return self._run("SELECT coalesce(sum(track_count), 0) FROM cameras").fetchone()[0]

    def track_ids(self, recording: int) -> list[int]:
        query = "SELECT id FROM tracks WHERE recording = ? ORDER BY id"
        return [track for (track,) in self._run(query, (recording,))]

    def track(self, track: int) -> Track:
        return self.tracks_by_id([track])[0]

    def tracks_by_id(self, tracks: Sequence[int]) -> list[Track]:
        """Those tracks, in that order."""
        rows = self._run(f"{_SELECT_TRACKS} WHERE tracks.id {IN_LIST}", (as_list(tracks),))
        found = {row[0]: _track(row) for row in rows}
        if missing := [track for track in tracks if track not in found]:
            raise NotFound(f"The site has no track {missing[0]}. `retrace tracks` lists them.")
        return [found[track] for track in tracks]

    def tracks(
        self,
        wanted: TrackFilter | None = None,
        limit: int | None = None,
        before: int | None = None,
        after: int | None = None,
        newest_first: bool = False,
    ) -> list[Track]:
        """Tracks in order of id. For the next page, pass the last id as `before` or `after`."""
        wanted = self.checked(wanted or TrackFilter())
        (since, until), (since_moment, until_moment) = wanted.seconds, wanted.moments
        conditions = {
            "hidden <= ?": wanted.hidden,
            "last_seen >= ?": since,
            "first_seen <= ?": until,
            "timeline = ?": WALL_CLOCK if wanted.has_dates else None,
            "origin + last_seen >= ?": since_moment,
            "origin + first_seen <= ?": until_moment,
            f"+camera {IN_LIST}": json.dumps(wanted.names) if wanted.names else None,
            "direction = ?": wanted.direction,
            "person = ?": _key(wanted.person),
            "tracks.id < ?": _key(before),
            "tracks.id > ?": _key(after),
        }
        given = {text: value for text, value in conditions.items() if value is not None}
        rows = self._run(
            f"{_SELECT_TRACKS} WHERE {' AND '.join(given)} "
            f"ORDER BY tracks.id {'DESC' if newest_first else ''} LIMIT ?",
            (*given.values(), -1 if limit is None else _key(limit)),
        )
        return [_track(row) for row in rows]

    def checked(self, wanted: TrackFilter) -> TrackFilter:
        """A filter that makes sense for this site, with cameras spelled as they are stored."""
        known = {name.casefold(): name for name in self.cameras()}
        if unknown := [name for name in wanted.names if name.casefold() not in known]:
            only = f", only {', '.join(known.values())}" if known else " yet"
            raise ValueError(f"The site has no camera {unknown[0]!r}{only}.")
        names = [known[name.casefold()] for name in wanted.names]

        def all_recordings(condition: str) -> bool:
            query = f"SELECT 1 FROM recordings WHERE camera {IN_LIST} AND NOT {condition}"
            return not self._run(query, (json.dumps(names or [*known.values()]),)).fetchone()

        if known and wanted.has_dates and all_recordings(f"timeline != {WALL_CLOCK}"):
            raise ValueError(
                "It is not known when these recordings were made, so they cannot be searched by "
                "date. Give a time into the recording, such as 1:30."
            )
        if known and wanted.has_seconds and all_recordings("live"):
            raise ValueError(
                "A time such as 14:30 counts minutes into a recording, and these cameras are "
                "live. Add the day, as in 'today 14:30'."
            )
        return replace(wanted, cameras=names)

    def path(self, track: int) -> np.ndarray:
        query = "SELECT rows FROM paths JOIN tracklets ON tracklets.id = tracklet WHERE track = ?"
        path = unpack_path(b"".join(rows for (rows,) in self._run(query, (track,))))
        return path[np.argsort(path[:, FRAME])]

    def crop_ids(self, track: int) -> list[int]:
        """A track's crops in order of time, as for `crops` and `crop_vectors`."""
        return self._of_crops("id", track)

    def crops(self, track: int) -> list[np.ndarray]:
        """As RGB."""
        return [decode_crop(jpeg) for jpeg in self._of_crops("jpeg", track)]

    def crop_vectors(self, track: int) -> np.ndarray:
        return unpack_vectors(self._of_crops("vector", track))

    def best_crop(self, track: int) -> int:
        query = "SELECT id FROM crops WHERE track = ? ORDER BY quality DESC"
        if not (row := self._run(query, (self.track(track).id,)).fetchone()):
            raise NotFound(f"Track {track} has no crop yet. Choose another.")
        return row[0]

    def jpeg(self, crop: int) -> bytes:
        if not (row := self._run("SELECT jpeg FROM crops WHERE id = ?", (_key(crop),)).fetchone()):
            raise NotFound(f"The site has no crop {crop}. It may have made way for a better one.")
        return row[0]

    def centred_vectors(self, tracks: Sequence[int]) -> np.ndarray:
        """The (n, d) centred mean vectors of tracks that have crops."""
        query = f"SELECT track, vector FROM track_vectors WHERE track {IN_LIST}"
        means, packed = self._means_of(tracks), dict(self._run(query, (as_list(tracks),)))
        return unpack_vectors([packed[track] for track in tracks]) - means

    def centred_vector(self, track: int) -> np.ndarray:
        return self.centred_vectors([track])[0]

    def centred_sets(self, tracks: Sequence[int]) -> list[np.ndarray]:
        """The (n_i, d) centred vectors of each track's crops."""
        pairs = zip(tracks, self._means_of(tracks), strict=True)
        return [self.crop_vectors(track) - mean for track, mean in pairs]

    def centre_image(self, vectors: np.ndarray) -> np.ndarray:
        """Centre the (n, d) vectors of images that come from none of the site's cameras."""
        return vectors - Means(self.database).of_site()

    def _means_of(self, tracks: Sequence[int]) -> np.ndarray:
        query = f"SELECT id, period FROM tracks WHERE id {IN_LIST} AND crop_count > 0"
        periods = dict(self._run(query, (as_list(tracks),)))
        if missing := [track for track in tracks if track not in periods]:
            raise ValueError(f"Track {self.track(missing[0]).id} has no crop yet. Choose another.")
        return Means(self.database).of_periods([periods[track] for track in tracks])

    def _of_crops(self, column: str, track: int) -> list:
        query = f"SELECT {column} FROM crops WHERE track = ? ORDER BY time"
        return [value for (value,) in self._run(query, (_key(track),))]


def _track(row: tuple[Any, ...]) -> Track:
    return Track(*row[:-1], hidden=bool(row[-1]))  # type: ignore[misc]


def as_list(ids: Iterable[int]) -> str:
    """The parameter of `IN_LIST`."""
    return json.dumps([_key(one) for one in ids])


def _key(number: int | None) -> int | None:
    """An integer that SQLite can take. Those beyond its range match nothing."""
    return None if number is None else min(max(int(number), -1), 2**63 - 1)
