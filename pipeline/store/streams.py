"""How far each worker's stream of batches has been stored, so that none is stored twice."""

import sqlite3
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from pipeline.transport.messages import unpack_path, unpack_vectors
from tracking.tracklets import TIME

TABLES = """
CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL UNIQUE REFERENCES recordings ON DELETE CASCADE,
    settled INTEGER NOT NULL,  -- whether every tracklet has its track
    state BLOB NOT NULL  -- a StreamState, as MessagePack
);
CREATE INDEX unsettled_streams ON streams (id) WHERE NOT settled;
"""


class StreamState(Struct):
    id: int
    recording: int
    camera: str
    worker: str | None  # None on the hub's own machine
    live: bool
    cut: int = 0  # the frames that earlier streams stored
    numbers_used: int = 0  # by their tracklets
    sequence: int = 0
    frame: int = 0
    time: float = 0
    # For each of the worker's open tracklets, its number in the gallery and its last frame.
    following: dict[int, tuple[int, float]] = {}
    people: set[int] = set()  # numbers of tracklets that were not scenery at the cut
    settled: bool = True
    closed: bool = False


class Tail(NamedTuple):
    """The end of a stored tracklet, with the vectors of the crops that its track has kept."""

    number: int
    track: int
    scenery: bool
    path: np.ndarray
    vectors: np.ndarray


def save_stream(database: sqlite3.Connection, state: StreamState) -> None:
    """It takes the place of any other stream of its recording."""
    database.execute(
        "REPLACE INTO streams VALUES (?, ?, ?, ?)",
        (state.id, state.recording, state.settled, msgpack.encode(state)),
    )


def find_stream(database: sqlite3.Connection, stream: int) -> StreamState | None:
    return next(iter(_select(database, "id = ?", stream)), None)


def stream_of(database: sqlite3.Connection, recording: int) -> StreamState | None:
    return next(iter(_select(database, "recording = ?", recording)), None)


def unsettled_streams(database: sqlite3.Connection) -> list[StreamState]:
    return _select(database, "NOT settled")


def last_tracklets(database: sqlite3.Connection, recording: int, seconds: float) -> list[Tail]:
    """What a settled recording holds of its last seconds with anyone in view, the oldest first."""
    rows = database.execute(
        "SELECT id, number, track, scenery, last_seen FROM tracklets "
        "WHERE recording = ?1 AND last_seen >= "
        "(SELECT max(last_seen) FROM tracklets WHERE recording = ?1) - ?2 ORDER BY last_seen",
        (recording, seconds),
    ).fetchall()
    tails = []
    for tracklet, number, track, scenery, last_seen in rows:
        parts = []
        query = "SELECT rows FROM paths WHERE tracklet = ? ORDER BY id DESC"
        for (packed,) in database.execute(query, (tracklet,)):
            parts.append(unpack_path(packed))
            if parts[-1][0, TIME] < last_seen - seconds:
                break
        crops = database.execute("SELECT vector FROM crops WHERE track = ? ORDER BY time", (track,))
        vectors = unpack_vectors([vector for (vector,) in crops])
        tails.append(Tail(number, track, bool(scenery), np.concatenate(parts[::-1]), vectors))
    return tails


def _select(database: sqlite3.Connection, condition: str, *values: int) -> list[StreamState]:
    rows = database.execute(f"SELECT state FROM streams WHERE {condition}", values)
    return [msgpack.decode(state, type=StreamState) for (state,) in rows]
