"""Everything that changes the gallery. Each method is all or nothing."""

import logging
import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pipeline.camera.crops import decode_crop
from pipeline.progress import Progress
from pipeline.runs.recordings import Recording
from pipeline.store import cutting, wiping
from pipeline.store.arrivals import Arrival, Stored
from pipeline.store.blocks import save_blocks
from pipeline.store.faults import naming_faults
from pipeline.store.people import erase_earlier_names, people_of
from pipeline.store.reader import GalleryReader
from pipeline.store.recordings import camera_named, find_stored, new_timeline, place_untimed
from pipeline.store.summaries import follow_hiding, summarise_all, withdraw
from pipeline.store.track import WALL_CLOCK
from pipeline.transport.messages import Batch, pack_vector
from reid import Matcher

log = logging.getLogger(__name__)

CROPS_AT_ONCE = 512


class GalleryWriter(GalleryReader):
    """The site's one writer, from `Site.writing`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._file = Path(self._run("PRAGMA database_list").fetchone()[2])
        self._begun: set[int] = set()
        self._timeline: int | None = None
        self._can_wipe = True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of a block's changes or none. They are on disk when the outermost block ends."""
        outermost = not self.database.in_transaction
        with naming_faults(self._file):
            self._run("BEGIN IMMEDIATE" if outermost else "SAVEPOINT inner")
            try:
                yield
                follow_hiding(self.database)
                self._run("COMMIT" if outermost else "RELEASE inner")
            except BaseException:
                if outermost:
                    self.database.rollback()
                elif self.database.in_transaction:  # a full disk rolls everything back by itself
                    self._run("ROLLBACK TO inner")
                    self._run("RELEASE inner")
                raise
        if outermost:
            self._wipe()

    def begin_recording(self, recording: Recording, length: float | None = None) -> int | None:
        """The id to store a recording under, or None if the gallery has it or is getting it.

        An interrupted recording keeps its id: see `progress`. What a shorter copy gave makes way.
        `length`, the whole file's in seconds, is for placing the camera's next file after it.
        """
        signature = recording.signature()
        with self.transaction():
            camera = camera_named(self.database, recording.camera)
            same_file = "SELECT timeline, origin FROM recordings WHERE camera = ? AND signature = ?"
            if place := self._run(same_file, (camera, signature)).fetchone():
                self._timeline = self._timeline or place[0] or None
            if stored := find_stored(self.database, camera, signature, recording):
                key, finished = stored
                if finished or key in self._begun:
                    return None
            else:
                self._drop_shorter_copies(camera, signature, recording)
                place = place or self._place(camera, recording)
                clip = recording.offset, recording.duration
                (key,) = self._run(
                    "INSERT INTO recordings (camera, source, signature, length, timeline, origin, "
                    "clip_offset, clip_duration) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                    (camera, recording.location, signature, length, *place, *clip),
                ).fetchone()
        self._begun.add(key)
        return key

    def begin_group(self) -> None:
        """Files that are begun from now on were not given together with the earlier ones."""
        self._begun.clear()
        self._timeline = None

    def begin_connection(self, camera: str, location: str, started_at: float, token: str) -> int:
        """The id of one connection to a live camera. The same token gives the same id."""
        with self.transaction():
            return self._run(
                "INSERT INTO recordings (camera, source, signature, timeline, origin, live) "
                "VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET live = 1 RETURNING id",
                (camera_named(self.database, camera), location, token, WALL_CLOCK, started_at),
            ).fetchone()[0]

    def add(
        self,
        recording: int,
        batch: Batch,
        decided: Mapping[int, int],
        max_crops: int,
        linger: float = 10,
    ) -> Stored:
        """Store a batch. `decided` maps tracklets to the first tracklet of their track.

        A track ends when it has not been seen for `linger` seconds. A tracklet that is undecided
        for that long, as after a crash or an erasure, gets a track of its own.
        """
        with self.transaction():
            arrival = Arrival(self.database, recording)
            for piece in batch.pieces:
                arrival.add(piece)
            arrival.decide(decided)
            stored = arrival.close(max_crops, math.inf if batch.final else batch.time - linger)
            self._run(
                "UPDATE recordings SET frames = ?, finished = ? WHERE id = ?",
                (batch.frame, batch.final, recording),
            )
            if stored.ended:
                save_blocks(self.database, limit=1)
        return stored

    def settle(self, recording: int) -> Stored:
        """End the tracks of a recording that was cut short. It can still be resumed."""
        with self.transaction():
            return Arrival(self.database, recording).close(None)

    def join_tracks(self, kept: int, other: int) -> None:
        """Give one track the boxes and crops of another, which is deleted with its labels."""
        with self.transaction():
            cutting.join(self.database, *self.tracks_by_id([kept, other]))

    def split_track(self, track: int, time: float, new_id: int | None = None) -> int:
        """Move what was seen from `time` on to a new track. `new_id` lets a join be undone."""
        with self.transaction():
            return cutting.split(self.database, self.track(track), time, new_id)

    def delete_tracks(self, tracks: Iterable[int], wipe: int = wiping.EMPTY_LOG) -> None:
        """Delete tracks and all that refers to them. `wipe` follows the commit: see `wiping`."""
        with self.transaction():
            people = people_of(self, tracks)
            for track in people:
                withdraw(self.database, track)
                self._run("DELETE FROM tracks WHERE id = ?", (track,))
            erase_earlier_names(self, people.values())
            self._run("UPDATE gallery SET wipe = max(wipe, ?)", (wipe,))
            # Expiries come all day, and must not each try a rebuild that has failed.
            self._can_wipe |= wipe == wiping.REBUILD

    def describe_with(self, matcher: Matcher, progress: Progress) -> None:
        """Make every vector this matcher's, describing the stored crops again if they are not."""
        fingerprint = matcher.fingerprint
        if self.fingerprint() == fingerprint:
            return
        with self.transaction():
            (total,), done, last = self._run("SELECT count(*) FROM crops").fetchone(), 0, 0
            next_crops = (
                f"SELECT id, jpeg FROM crops WHERE id > ? ORDER BY id LIMIT {CROPS_AT_ONCE}"
            )
            while rows := self._run(next_crops, (last,)).fetchall():
                ids, jpegs = zip(*rows, strict=True)
                vectors = map(pack_vector, matcher.describe([decode_crop(jpeg) for jpeg in jpegs]))
                self.database.executemany(
                    "UPDATE crops SET vector = ? WHERE id = ?", zip(vectors, ids, strict=True)
                )
                done, last = done + len(ids), ids[-1]
                progress(done, total)
            summarise_all(self.database)
            self._run("UPDATE gallery SET fingerprint = ?", (fingerprint,))
            save_blocks(self.database)

    def tidy(self) -> None:
        """Save what the search index lacks, and finish any wiping that a crash cut short."""
        with self.transaction():
            save_blocks(self.database)

    def _wipe(self) -> None:
        # The commit stands whatever happens here, so a failure must not look like the commit's.
        try:
            if self._can_wipe:
                wiping.wipe(self.database)
        except sqlite3.DatabaseError as error:
            self._can_wipe = False  # until the next erasure, or the next writer
            log.warning("Deleted tracks could not be wiped from %s: %s.", self._file, error)

    def _place(self, camera: str, recording: Recording) -> tuple[int, float]:
        if recording.started_at is not None:
            return WALL_CLOCK, recording.started_at
        self._timeline = self._timeline or new_timeline(self.database)
        return place_untimed(self.database, camera, recording, self._timeline)

    def _drop_shorter_copies(self, camera: str, whole: str, recording: Recording) -> None:
        query = "SELECT id, signature, timeline FROM recordings WHERE camera = ? AND source = ?"
        for key, signature, timeline in self._run(query, (camera, recording.location)).fetchall():
            if signature != whole and recording.starts_with(signature):
                self.delete_tracks(self.track_ids(key))
                self._run("DELETE FROM recordings WHERE id = ?", (key,))
                self._timeline = self._timeline or timeline or None
