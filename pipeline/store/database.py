"""Opening the gallery's file, and bringing it to the current format."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pipeline.store import cuts, labels, people, schema, sightings, streams, watches
from pipeline.store.faults import naming_faults
from pipeline.store.migration import SET_ASIDE_FORMAT_1, take_over_format_1

PATIENCE_SECONDS = 30
_TOPICS = (schema, people, labels, sightings, cuts, watches, streams)
_WRITER_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;  -- what is committed survives a power cut
PRAGMA fullfsync = ON;  -- on macOS too
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 16000000;
"""


@contextmanager
def connect(
    path: Path, writable: bool, upgrading: Callable[[], None] = lambda: None
) -> Iterator[sqlite3.Connection]:
    """Open the file. A read-only connection never checkpoints, so it is safe beside the writer.

    A writable one, whose caller holds the site's lock, first upgrades an earlier format.
    """
    address = f"{path.resolve().as_uri()}?mode={'rw' if writable else 'ro'}"
    with (
        naming_faults(path),
        closing(
            sqlite3.connect(address, timeout=PATIENCE_SECONDS, isolation_level=None, uri=True)
        ) as database,
    ):
        if (version := format_of(database)) > schema.VERSION:
            raise ValueError(
                f"{path} has format {version}, from a newer Retrace than this one, which "
                f"reads up to {schema.VERSION}. Upgrade Retrace."
            )
        if writable:
            database.executescript(_WRITER_SETTINGS)
            if version < schema.VERSION:
                upgrading()
                _upgrade(database, version)
            database.execute("PRAGMA foreign_keys = ON")
        yield database


def format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(database: sqlite3.Connection, version: int) -> None:
    """In one transaction, so that a kill leaves the earlier format whole."""
    tables = "".join(topic.TABLES for topic in _TOPICS)
    database.executescript(f"BEGIN; {SET_ASIDE_FORMAT_1 if version else ''} {tables}")
    if version:
        take_over_format_1(database)
    database.execute(f"PRAGMA user_version = {schema.VERSION}")
    database.execute("COMMIT")
