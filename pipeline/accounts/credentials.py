"""Sessions, tokens and one-time links: random secrets, of which only digests are stored."""

import hashlib
import math
import secrets
import time
from sqlite3 import Connection
from typing import Any, Literal

from pipeline.accounts.records import Role, Token

Kind = Literal["session", "token", "link"]
LIFETIMES: dict[Kind, float] = {"session": 12 * 3600, "link": 24 * 3600, "token": math.inf}
VALID = "digest = ? AND kind = ? AND expires_at > ?"


def stored_tokens(database: Connection, name: str | None) -> list[Token]:
    rows = database.execute(
        "SELECT id, account, label, role, created_at FROM secrets "
        "WHERE kind = 'token' AND account = coalesce(?, account) ORDER BY id",
        (name,),
    )
    return [Token(key, owner, label, Role(role), made) for key, owner, label, role, made in rows]


def issue(
    database: Connection, kind: Kind, name: str | None, label: str = "", role: Role = Role.ADMIN
) -> str:
    secret, now = f"retrace_{secrets.token_urlsafe()}", time.time()
    database.execute("DELETE FROM secrets WHERE expires_at <= ?", (now,))
    if kind == "link":
        database.execute("DELETE FROM secrets WHERE kind = 'link' AND account IS ?", (name,))
    database.execute(
        "INSERT INTO secrets VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (_digest(secret), kind, name, now, now + LIFETIMES[kind], label, role),
    )
    return secret


def valid(kind: Kind, secret: str) -> tuple[Any, ...]:
    """The parameters of `VALID`."""
    return _digest(secret), kind, time.time()


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
