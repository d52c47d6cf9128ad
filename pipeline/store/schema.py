"""The gallery's tables, and opening its file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

VERSION = 1

# Times are seconds from the start of a recording. `messages` gives the layout of the blobs.
TABLES = f"""
BEGIN;
CREATE TABLE matcher (fingerprint TEXT NOT NULL);  -- one row: what made every vector here
INSERT INTO matcher VALUES ('');
CREATE TABLE cameras (
    name TEXT PRIMARY KEY,
    crop_count INTEGER NOT NULL DEFAULT 0,
    vector_sum BLOB  -- float64, over the crops of the camera's tracks
);
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL REFERENCES cameras,
    source TEXT NOT NULL,
    signature TEXT NOT NULL,
    frames INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0,
    UNIQUE (camera, signature)
);
CREATE TABLE tracks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    first_seen REAL,
    last_seen REAL,
    stored_at REAL NOT NULL,  -- Unix time
    crop_count INTEGER NOT NULL DEFAULT 0,
    vector BLOB  -- the mean of its crops' vectors
);
CREATE INDEX tracks_by_recording ON tracks (recording);
CREATE TABLE tracklets (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- the id that the camera's tracker gave it
    track INTEGER REFERENCES tracks ON DELETE CASCADE,  -- NULL until association decides
    first_seen REAL NOT NULL,
    last_seen REAL NOT NULL,
    UNIQUE (recording, number)
);
CREATE INDEX tracklets_by_track ON tracklets (track);
CREATE TABLE paths (
    tracklet INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    rows BLOB NOT NULL
);
CREATE INDEX paths_by_tracklet ON paths (tracklet);
CREATE TABLE crops (
    id INTEGER PRIMARY KEY,
    tracklet INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    time REAL NOT NULL,
    quality REAL NOT NULL,
    vector BLOB NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX crops_by_tracklet ON crops (tracklet);
PRAGMA user_version = {VERSION};
COMMIT;
"""

CROPS_OF_TRACK = "crops JOIN tracklets ON tracklets.id = crops.tracklet WHERE track = ?"


@contextmanager
def connect(path: Path, writable: bool) -> Iterator[sqlite3.Connection]:
    """Open the file. A read-only connection never checkpoints, so it is safe beside the writer."""
    address = f"{path.resolve().as_uri()}?mode={'rw' if writable else 'ro'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise ValueError(
                    f"{path} has format {version}, from a newer Retrace than this one, which "
                    f"reads up to {VERSION}. Upgrade Retrace."
                )
            if writable:
                database.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                    "PRAGMA foreign_keys = ON;" + ("" if version else TABLES)
                )
            yield database
    except sqlite3.DatabaseError as error:
        raise OSError(f"Cannot use {path}: {error}. Check the file and its disk.") from error
