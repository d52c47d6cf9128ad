"""How far each worker's stream of batches has been stored, so that none is stored twice."""

import sqlite3

from msgspec import Struct, msgpack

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
    settled: bool = True
    closed: bool = False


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


def _select(database: sqlite3.Connection, condition: str, *values: int) -> list[StreamState]:
    rows = database.execute(f"SELECT state FROM streams WHERE {condition}", values)
    return [msgpack.decode(state, type=StreamState) for (state,) in rows]
