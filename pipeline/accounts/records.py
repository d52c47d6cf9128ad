"""Accounts, tokens and roles, and the file that holds them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Role(StrEnum):
    """Each may do all that the one before may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise ValueError(f"{value!r} is not a role. Choose from {', '.join(cls)}.")

    def covers(self, other: Role) -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    created_at: float
    has_password: bool


@dataclass(frozen=True)
class Token:
    """A program's key to the API. It never has a higher role than its account has now."""

    id: int
    account: str
    label: str
    role: Role
    created_at: float


class LoginRefused(ValueError):
    """A password or a one-time link is wrong."""


VERSION = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS accounts (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    created_at REAL NOT NULL,
    password TEXT  -- an Argon2id hash; NULL until a link is used
);
CREATE TABLE IF NOT EXISTS secrets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,  -- SHA-256, so that a copy of this file logs nobody in
    kind TEXT NOT NULL,  -- session, token or link
    account TEXT REFERENCES accounts ON DELETE CASCADE,  -- NULL for the first admin's link
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    label TEXT NOT NULL,
    role TEXT NOT NULL  -- the most that it allows
);
CREATE TABLE IF NOT EXISTS signing (key TEXT NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""


@contextmanager
def transaction(path: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """The file is apart from the gallery and has no WAL, so any process may write to it."""
    try:
        if not path.exists():
            path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise OSError(f"{path} is from a newer Retrace than this one. Upgrade Retrace.")
            if not version:
                database.executescript(_TABLES)
            if writing:
                database.executescript("PRAGMA foreign_keys = ON; BEGIN IMMEDIATE")
            yield database
    except sqlite3.DatabaseError as error:
        raise OSError(f"Cannot use {path}: {error}. Check the file and its disk.") from error
