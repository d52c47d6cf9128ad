"""Joining and splitting the tracks of one recording, where association went wrong."""

import sqlite3

import numpy as np

from pipeline.store.summaries import summarise_crops, summarise_path, withdraw
from pipeline.store.track import Track
from pipeline.transport.messages import pack_path, unpack_path
from tracking.tracklets import TIME


def join(database: sqlite3.Connection, kept: Track, other: Track) -> None:
    if kept.recording != other.recording or max(kept.start, other.start) <= min(
        kept.end, other.end
    ):
        raise ValueError(
            f"Tracks {kept.id} and {other.id} cannot be one visit: only tracks that follow each "
            "other in one recording can be joined. Label them as the same person instead."
        )
    _check_ended(database, kept, other)
    withdraw(database, other.id)
    for table in ("tracklets", "crops"):
        database.execute(f"UPDATE {table} SET track = ? WHERE track = ?", (kept.id, other.id))
    for table in ("watch_probes", "watch_candidates", "alerts"):
        move = f"UPDATE OR IGNORE {table} SET track = ? WHERE track = ?"
        database.execute(move, (kept.id, other.id))
    database.execute("DELETE FROM tracks WHERE id = ?", (other.id,))
    _summarise(database, kept.id)


def split(database: sqlite3.Connection, track: Track, time: float, new_id: int | None) -> int:
    if not track.start < time <= track.end:
        raise ValueError(
            f"Track {track.id} cannot be split at {time:g} s. Choose a time after its start, "
            f"{track.start:g} s, and up to its end, {track.end:g} s."
        )
    _check_ended(database, track)
    run, at = database.execute, (track.id, time)
    across = "SELECT id FROM tracklets WHERE track = ?1 AND first_seen < ?2 AND last_seen >= ?2"
    for (tracklet,) in run(across, at).fetchall():
        _split_tracklet(database, tracklet, time)
    (later,) = run(
        "INSERT INTO tracks (id, recording, stored_at, ended) VALUES (?, ?, ?, 1) RETURNING id",
        (new_id, track.recording, track.stored_at),
    ).fetchone()
    run("UPDATE tracklets SET track = ? WHERE track = ? AND first_seen >= ?", (later, *at))
    run(
        "UPDATE crops SET track = ?1 WHERE tracklet IN (SELECT id FROM tracklets WHERE track = ?1)",
        (later,),
    )
    _summarise(database, track.id)
    _summarise(database, later)
    return later


def _split_tracklet(database: sqlite3.Connection, tracklet: int, time: float) -> None:
    run = database.execute
    pieces = run("SELECT rows FROM paths WHERE tracklet = ? ORDER BY id", (tracklet,))
    path = unpack_path(b"".join(rows for (rows,) in pieces))
    before, after = np.split(path, [np.searchsorted(path[:, TIME], time)])
    # A negative number is one that no tracker gives.
    (later,) = run(
        "INSERT INTO tracklets (recording, number, track, first_seen, last_seen, stored_at, "
        "scenery) SELECT recording, -(SELECT max(id) FROM tracklets), track, ?, last_seen, "
        "stored_at, scenery FROM tracklets WHERE id = ? RETURNING id",
        (after[0, TIME], tracklet),
    ).fetchone()
    run("UPDATE tracklets SET last_seen = ? WHERE id = ?", (before[-1, TIME], tracklet))
    run("UPDATE crops SET tracklet = ? WHERE tracklet = ? AND time >= ?", (later, tracklet, time))
    run("DELETE FROM paths WHERE tracklet = ?", (tracklet,))
    for owner, rows in ((tracklet, before), (later, after)):
        run("INSERT INTO paths (tracklet, rows) VALUES (?, ?)", (owner, pack_path(rows)))


def _check_ended(database: sqlite3.Connection, *tracks: Track) -> None:
    for track in tracks:
        if database.execute("SELECT NOT ended FROM tracks WHERE id = ?", (track.id,)).fetchone()[0]:
            raise ValueError(f"Track {track.id} is still being followed. Try again when it ends.")


def _summarise(database: sqlite3.Connection, track: int) -> None:
    summarise_path(database, track)
    summarise_crops(database, track)
