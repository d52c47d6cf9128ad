"""Storing what a camera sends: pieces of tracklets, and the tracks that they belong to."""

import math
import sqlite3
import time
from collections.abc import Mapping
from typing import NamedTuple

from pipeline.store.summaries import follow_hiding, summarise_crops, summarise_path
from pipeline.transport.messages import Piece, unpack_path
from tracking.tracklets import TIME


class Stored(NamedTuple):
    """The ids of the tracks that gained something, and of those that can gain no more."""

    changed: list[int]
    ended: list[int]


class Arrival:
    """One batch of one recording on its way in, inside the writer's transaction."""

    def __init__(self, database: sqlite3.Connection, recording: int) -> None:
        self._database = database
        self._run = database.execute
        self._recording = recording
        self._has_new_crops: dict[int, bool] = {}  # for each track that has changed

    def add(self, piece: Piece) -> None:
        times = unpack_path(piece.path)[:, TIME]
        key = self._recording, piece.tracklet
        if len(times):
            self._run(
                "INSERT INTO tracklets (recording, number, first_seen, last_seen, stored_at) "
                "VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (recording, number) DO UPDATE SET last_seen = excluded.last_seen",
                (*key, times[0], times[-1], time.time()),
            )
        found = self._run(
            "UPDATE tracklets SET scenery = ? WHERE recording = ? AND number = ? "
            "RETURNING id, track",
            (piece.scenery, *key),
        ).fetchone()
        if not found:
            return
        tracklet, track = found
        if len(times):
            self._run("INSERT INTO paths VALUES (NULL, ?, ?)", (tracklet, piece.path))
        self._database.executemany(
            "INSERT INTO crops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [(tracklet, track, c.frame, c.time, c.quality, c.vector, c.jpeg) for c in piece.crops],
        )
        if track:
            self._has_new_crops[track] = self._has_new_crops.get(track) or bool(piece.crops)

    def decide(self, decided: Mapping[int, int]) -> None:
        """Put each tracklet, by number, in the track of another, or in a new one of its own."""
        find = "SELECT id, track FROM tracklets WHERE recording = ? AND number = ?"
        for number, first in decided.items():
            found = self._run(find, (self._recording, number)).fetchone()
            if not found or found[1]:  # erased meanwhile, or settled already
                continue
            _, track = self._run(find, (self._recording, first)).fetchone() or (None, None)
            if track is None:
                (track,) = self._run(
                    "INSERT INTO tracks (recording, stored_at) VALUES (?, ?) RETURNING id",
                    (self._recording, time.time()),
                ).fetchone()
            self._run("UPDATE tracklets SET track = ? WHERE id = ?", (track, found[0]))
            self._run("UPDATE crops SET track = ? WHERE tracklet = ?", (track, found[0]))
            self._has_new_crops[track] = True

    def close(self, max_crops: int | None, settled_before: float = math.inf) -> Stored:
        """Bring the tracks up to date. Nothing from before `settled_before` is awaited any more."""
        key = self._recording, settled_before
        overdue = self._run(
            "SELECT number, number FROM tracklets INDEXED BY tracklets_by_track "
            "WHERE track IS NULL AND recording = ? AND first_seen < ?",
            key,
        )
        self.decide(dict(overdue))
        changed = sorted(self._has_new_crops)
        for track in changed:
            summarise_path(self._database, track)
            if self._has_new_crops[track]:
                summarise_crops(self._database, track, max_crops)
            self._run("UPDATE tracks SET ended = 0 WHERE id = ? AND ended", (track,))
        follow_hiding(self._database)
        ended = self._run(
            "UPDATE tracks INDEXED BY open_tracks SET ended = 1 "
            "WHERE ended = 0 AND recording = ? AND last_seen < ? RETURNING id",
            key,
        )
        return Stored(changed, sorted(track for (track,) in ended))
