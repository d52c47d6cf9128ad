"""SQLite's errors, as the OSErrors that a full disk or a damaged file are."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise OSError(f"Cannot use {path}: {error}. Check the file and its disk.") from error
