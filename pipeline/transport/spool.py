"""Deliveries on a worker's disk, in order, until the hub has them."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Raw

from pipeline.transport.protocol import PARCEL_BATCHES

# Crops show real people, so what was delivered is overwritten and its space given back.
_SETUP = """
PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = ON; PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 0;
CREATE TABLE IF NOT EXISTS deliveries (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, signature TEXT NOT NULL);
"""
HEADROOM = 32 << 20  # bytes left free on the disk, since deleting is writing too


class Spool:
    """A queue that survives SIGKILL and a loss of power. Places in it count up for ever."""

    def __init__(self, database: sqlite3.Connection, folder: Path, limit: int) -> None:
        self._database, self._folder, self._limit = database, folder, limit
        self._dropped = 0  # the last place that was, even if a full disk still holds it

    @property
    def size(self) -> int:
        """In bytes."""
        return self._value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")

    @property
    def full(self) -> bool:
        no_room = self.size >= self._limit or shutil.disk_usage(self._folder).free < HEADROOM
        return no_room and bool(self.last)

    @property
    def first(self) -> int:
        """The place of the oldest delivery, or 0 if there is none."""
        return self._value("SELECT min(id) FROM deliveries WHERE id > ?", self._dropped)

    @property
    def last(self) -> int:
        return self._value("SELECT max(id) FROM deliveries WHERE id > ?", self._dropped)

    def __len__(self) -> int:
        return self.last and self.last - self.first + 1

    def append(self, deliveries: Iterable[Raw]) -> bool:
        """Add them all, or none if the disk is full."""
        return self._try("INSERT INTO deliveries (body) VALUES (?)", map(bytes, deliveries))

    def oldest(self) -> Iterator[bytes]:
        """Enough for a parcel, read as they are needed."""
        first = self.first
        for place in range(first, first + min(len(self), PARCEL_BATCHES)):
            query = "SELECT body FROM deliveries WHERE id = ?"
            yield self._database.execute(query, (place,)).fetchone()[0]

    def drop_oldest(self, count: int) -> None:
        """What a full disk keeps from being deleted goes with the next ones."""
        self._dropped = self.first + count - 1
        self._try("DELETE FROM deliveries WHERE id <= ?", [self._dropped])

    def signature_offered(self, name: str) -> str | None:
        """What a file was like when the hub last took it."""
        query = "SELECT max(signature) FROM files WHERE name = ?"
        return self._database.execute(query, (name,)).fetchone()[0]

    def note_offered(self, signatures: dict[str, str]) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO files VALUES (?, ?)", signatures.items())

    def _value(self, query: str, *values: int) -> int:
        return self._database.execute(query, values).fetchone()[0] or 0

    def _try(self, statement: str, values: Iterable[object]) -> bool:
        """Run a statement for each value, or for none if the disk is full."""
        try:
            with self._database:
                self._database.executemany(statement, zip(values))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
            return False
        return True


@contextmanager
def open_spool(folder: Path, limit: int) -> Iterator[Spool]:
    """The spool in a folder, for this process alone. `limit` is in bytes."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    file = folder / "spool.sqlite"
    file.touch(0o600)
    try:
        with closing(sqlite3.connect(file, timeout=2)) as database:
            database.executescript(_SETUP)
            yield Spool(database, folder, limit)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OSError(f"Another worker is using {folder}. Give each its own --spool.") from None
        raise OSError(f"Cannot use {file}: {error}. Check the file and its disk.") from error
