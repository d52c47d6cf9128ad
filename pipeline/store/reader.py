"""Reading the gallery, from one snapshot, while a run may be writing to it."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.camera.crops import decode_crop
from pipeline.messages import unpack_path, unpack_vectors
from pipeline.store.schema import CROPS_OF_TRACK
from reid.camera_means import CameraMeans
from tracking.tracklets import FRAME

TRACKS_AT_ONCE = 1024
_TRACKS = "tracks JOIN recordings ON recordings.id = recording"
_TRACK_COLUMNS = "tracks.id, camera, source, first_seen, last_seen"
_FILTER = "camera IN (SELECT value FROM json_each(?)) AND last_seen >= ? AND first_seen <= ?"


@dataclass(frozen=True)
class Track:
    """One visit to one camera. `start` and `end` are seconds into the recording `source`."""

    id: int
    camera: str
    source: str
    start: float
    end: float


@dataclass(frozen=True)
class TrackFilter:
    """The tracks of those cameras (all, if none) that are in view at some time in the range."""

    cameras: Sequence[str] = ()
    since: float | None = None
    until: float | None = None

    @property
    def names(self) -> list[str]:
        return [self.cameras] if isinstance(self.cameras, str) else list(self.cameras)


class GalleryReader:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run("BEGIN")

    def fingerprint(self) -> str:
        """That of the matcher which made the vectors."""
        return self._run("SELECT fingerprint FROM matcher").fetchone()[0]

    def cameras(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM cameras ORDER BY name")]

    def camera_means(self) -> CameraMeans:
        means = CameraMeans()
        query = "SELECT name, vector_sum, crop_count FROM cameras WHERE crop_count > 0"
        for camera, total, count in self._run(query):
            means.add(camera, np.frombuffer(total, "<f8"), count)
        return means

    def recordings(self, camera: str) -> list[tuple[int, int]]:
        """The id and the frame count of each of a camera's recordings, in the order added."""
        query = "SELECT id, frames FROM recordings WHERE camera = ? ORDER BY id"
        return self._run(query, (camera,)).fetchall()

    def track_ids(self, recording: int) -> list[int]:
        query = "SELECT id FROM tracks WHERE recording = ? ORDER BY id"
        return [track for (track,) in self._run(query, (recording,))]

    def track(self, track: int) -> Track:
        query = f"SELECT {_TRACK_COLUMNS} FROM {_TRACKS} WHERE tracks.id = ?"
        if not (0 < track < 2**63 and (row := self._run(query, (int(track),)).fetchone())):
            raise ValueError(f"The site has no track {track}. `retrace tracks` lists them.")
        return Track(*row)

    def tracks(self, wanted: TrackFilter) -> list[Track]:
        query = f"SELECT {_TRACK_COLUMNS} FROM {_TRACKS} WHERE {_FILTER} ORDER BY tracks.id"
        return [Track(*row) for row in self._run(query, self._parameters(wanted))]

    def track_vectors(self, wanted: TrackFilter) -> Iterator[tuple[str, list[int], np.ndarray]]:
        """Blocks of a camera's name, some of its tracks' ids, and their mean vectors."""
        _, since, until = self._parameters(wanted)
        query = f"SELECT tracks.id, vector FROM {_TRACKS} WHERE {_FILTER} AND crop_count > 0"
        for camera in dict.fromkeys(wanted.names or self.cameras()):
            found = self._run(query, (json.dumps([camera]), since, until))
            while rows := found.fetchmany(TRACKS_AT_ONCE):
                yield camera, [row[0] for row in rows], unpack_vectors([row[1] for row in rows])

    def crop_vectors(self, track: int) -> np.ndarray:
        rows = self._run(f"SELECT vector FROM {CROPS_OF_TRACK} ORDER BY time", (track,))
        return unpack_vectors([vector for (vector,) in rows])

    def crops(self, track: int) -> list[np.ndarray]:
        """A track's crops in order of time, as RGB."""
        rows = self._run(f"SELECT jpeg FROM {CROPS_OF_TRACK} ORDER BY time", (track,))
        return [decode_crop(jpeg) for (jpeg,) in rows]

    def path(self, track: int) -> np.ndarray:
        query = "SELECT rows FROM paths JOIN tracklets ON id = tracklet WHERE track = ?"
        path = unpack_path(b"".join(rows for (rows,) in self._run(query, (track,))))
        return path[np.argsort(path[:, FRAME])]

    def _parameters(self, wanted: TrackFilter) -> tuple[str, float, float]:
        known = self.cameras()
        if unknown := [camera for camera in wanted.names if camera not in known]:
            raise ValueError(f"The site has no camera {unknown[0]!r}, only {', '.join(known)}.")
        since, until = wanted.since or 0, math.inf if wanted.until is None else wanted.until
        if not since <= until:
            raise ValueError(f"The range from {since} s to {until} s is empty. Swap the two.")
        return json.dumps(wanted.names or known), since, until
