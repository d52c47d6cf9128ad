"""Everything that changes the gallery. Each public method is one transaction."""

import sqlite3
import time
from collections.abc import Iterable

import numpy as np

from pipeline.camera.crops import choose_varied, decode_crop
from pipeline.messages import Batch, Piece, pack_vector, unpack_path, unpack_vectors
from pipeline.progress import Progress
from pipeline.recordings import Recording
from pipeline.store.schema import CROPS_OF_TRACK
from reid import Matcher
from tracking.tracklets import TIME

CROPS_AT_ONCE = 512


class GalleryWriter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute
        self._begun: set[int | None] = set()

    def begin_recording(self, recording: Recording) -> int | None:
        """The id to store a recording under, or None if the gallery has it or is getting it.

        What an interrupted run or a shorter copy gave of it makes way, so nobody appears twice.
        """
        signature, camera = recording.signature(), recording.camera
        for (name,) in self._run("SELECT name FROM cameras").fetchall():
            camera = name if name.casefold() == camera.casefold() else camera
        earlier = self._run(
            "SELECT id, signature, finished FROM recordings "
            "WHERE camera = ? AND (signature = ? OR source = ?)",
            (camera, signature, recording.location),
        ).fetchall()
        if any(its == signature and (done or key in self._begun) for key, its, done in earlier):
            return None
        with self._database:
            if partial := [(key,) for key, its, _ in earlier if recording.starts_with(its)]:
                self._database.executemany("DELETE FROM recordings WHERE id = ?", partial)
                self._recount_camera(camera)
            self._run("INSERT OR IGNORE INTO cameras (name) VALUES (?)", (camera,))
            key = self._run(
                "INSERT INTO recordings (camera, source, signature) VALUES (?, ?, ?)",
                (camera, recording.location, signature),
            ).lastrowid
        self._begun.add(key)
        return key

    def add(self, recording: int, batch: Batch, decided: dict[int, int], max_crops: int) -> None:
        """Store a batch. `decided` maps tracklets to the first tracklet of their track."""
        with self._database:
            for piece in batch.pieces:
                self._add_piece(recording, piece)
            for tracklet, first in decided.items():
                self._run(
                    "UPDATE tracklets SET track = ? WHERE recording = ? AND number = ?",
                    (
                        self._track_of(recording, first) or self._new_track(recording),
                        recording,
                        tracklet,
                    ),
                )
            changed = {*decided, *(piece.tracklet for piece in batch.pieces)}
            tracks = {self._track_of(recording, tracklet) for tracklet in changed}
            changes = [self._summarise(track, max_crops) for track in tracks if track]
            (camera,) = self._run(
                "UPDATE recordings SET frames = ?, finished = ? WHERE id = ? RETURNING camera",
                (batch.frame, batch.final, recording),
            ).fetchone()
            self._shift_camera(camera, [change for change in changes if change])

    def describe_with(self, matcher: Matcher, progress: Progress) -> None:
        """Make every vector this matcher's, describing the stored crops again if they are not."""
        fingerprint = matcher.fingerprint
        if self._run("SELECT fingerprint FROM matcher").fetchone() == (fingerprint,):
            return
        with self._database:
            (total,), done, last = self._run("SELECT count(*) FROM crops").fetchone(), 0, 0
            next_crops = (
                f"SELECT id, jpeg FROM crops WHERE id > ? ORDER BY id LIMIT {CROPS_AT_ONCE}"
            )
            while rows := self._run(next_crops, (last,)).fetchall():
                ids, jpegs = zip(*rows, strict=True)
                vectors = map(pack_vector, matcher.describe([decode_crop(jpeg) for jpeg in jpegs]))
                self._database.executemany(
                    "UPDATE crops SET vector = ? WHERE id = ?", zip(vectors, ids, strict=True)
                )
                done, last = done + len(ids), ids[-1]
                progress(done, total)
            self._run("UPDATE tracks SET crop_count = 0, vector = NULL")
            for (track,) in self._run("SELECT id FROM tracks").fetchall():
                self._summarise(track, total)
            for (camera,) in self._run("SELECT name FROM cameras").fetchall():
                self._recount_camera(camera)
            self._run("UPDATE matcher SET fingerprint = ?", (fingerprint,))

    def _add_piece(self, recording: int, piece: Piece) -> None:
        times = unpack_path(piece.path)[:, TIME]
        if not len(times):
            return
        (tracklet,) = self._run(
            "INSERT INTO tracklets (recording, number, first_seen, last_seen) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (recording, number) DO UPDATE SET last_seen = excluded.last_seen "
            "RETURNING id",
            (recording, piece.tracklet, times[0], times[-1]),
        ).fetchone()
        self._run("INSERT INTO paths VALUES (?, ?)", (tracklet, piece.path))
        self._database.executemany(
            "INSERT INTO crops VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [(tracklet, c.frame, c.time, c.quality, c.vector, c.jpeg) for c in piece.crops],
        )

    def _track_of(self, recording: int, tracklet: int) -> int | None:
        query = "SELECT max(track) FROM tracklets WHERE recording = ? AND number = ?"
        return self._run(query, (recording, tracklet)).fetchone()[0]

    def _new_track(self, recording: int) -> int | None:
        query = "INSERT INTO tracks (recording, stored_at) VALUES (?, ?)"
        return self._run(query, (recording, time.time())).lastrowid

    def _summarise(self, track: int, max_crops: int) -> tuple[int, np.ndarray] | None:
        """Update a track's times, crops and vector; return the change in crop count and sum."""
        self._run(
            "UPDATE tracks SET (first_seen, last_seen) = (SELECT min(first_seen), max(last_seen) "
            "FROM tracklets WHERE track = tracks.id) WHERE id = ?",
            (track,),
        )
        crops = self._run(f"SELECT crops.id, quality, vector FROM {CROPS_OF_TRACK}", (track,))
        if not (rows := crops.fetchall()):
            return None
        ids, qualities, packed = zip(*rows, strict=True)
        vectors = unpack_vectors(list(packed))
        if len(ids) > max_crops:
            kept = choose_varied(vectors, np.array(qualities), max_crops)
            dropped = [(crop,) for row, crop in enumerate(ids) if row not in kept]
            self._database.executemany("DELETE FROM crops WHERE id = ?", dropped)
            vectors = vectors[sorted(kept)]
        count, mean = len(vectors), pack_vector(vectors.mean(0))
        old_count, old_mean = self._run(
            "SELECT crop_count, vector FROM tracks WHERE id = ?", (track,)
        ).fetchone()
        self._run("UPDATE tracks SET crop_count = ?, vector = ? WHERE id = ?", (count, mean, track))
        return count - old_count, _total(count, mean) - _total(old_count, old_mean or mean)

    def _shift_camera(self, camera: str, changes: Iterable[tuple[int, np.ndarray]]) -> None:
        count, packed = self._run(
            "SELECT crop_count, vector_sum FROM cameras WHERE name = ?", (camera,)
        ).fetchone()
        total = np.frombuffer(packed, "<f8") if packed else np.zeros(1)
        for more_crops, more_total in changes:
            count, total = count + more_crops, total + more_total
        self._run(
            "UPDATE cameras SET crop_count = ?, vector_sum = ? WHERE name = ?",
            (count, total.astype("<f8").tobytes() if count else None, camera),
        )

    def _recount_camera(self, camera: str) -> None:
        self._run("UPDATE cameras SET crop_count = 0, vector_sum = NULL WHERE name = ?", (camera,))
        tracks = self._run(
            "SELECT crop_count, vector FROM tracks JOIN recordings ON recordings.id = recording "
            "WHERE camera = ? AND crop_count > 0",
            (camera,),
        )
        self._shift_camera(camera, ((count, _total(count, mean)) for count, mean in tracks))


def _total(count: int, packed_mean: bytes) -> np.ndarray:
    return count * unpack_vectors([packed_mean])[0].astype(np.float64)
