"""The audit log: who searched, watched, exported, edited or erased what, and when.

It is a file of JSON lines beside the gallery, so anyone who may read the site can add to it
without being its writer. It holds ids and options, and never pictures, vectors or people's names.
"""

import getpass
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

LOG_FILE = "audit.jsonl"

type Entry = dict[str, Any]


def record(
    site: str | os.PathLike[str], action: str, account: str | None = None, **details: object
) -> None:
    """Add an entry, without the details that are None or empty. No `account` is the system's user.

    Raises OSError if it cannot: what cannot be recorded should not be done.
    """
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    entry: Entry = {"time": now, "account": account or system_user(), "action": action}
    given = json.loads(json.dumps(details, default=_plain))
    entry |= {key: given[key] for key in given if key not in entry and given[key] not in (None, [])}
    path, line = Path(site, LOG_FILE), json.dumps(entry).encode() + b"\n"
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            size = log.tell()
            torn = size and os.pread(log.fileno(), 1, size - 1) != b"\n"
            log.write(b"\n" + line if torn else line)  # in one piece, so writers do not interleave
            if action != "search":  # which must not wait for a busy disk
                log.flush()
                os.fsync(log.fileno())
    except OSError as error:
        raise OSError(f"Cannot add to {path}: {error.strerror}. Check it and its disk.") from None


def entries(
    site: str | os.PathLike[str],
    last: int | None = None,
    *,
    account: str | None = None,
    action: str | None = None,
    since: datetime | None = None,
) -> list[Entry]:
    """The entries that fit, or the `last` few, oldest first, as `record` made them."""
    fitting = (
        entry
        for entry in _newest_first(site)
        if account in (None, entry["account"])
        and action in (None, entry["action"])
        and (since is None or datetime.fromisoformat(entry["time"]) >= since.astimezone())
    )
    return list(islice(fitting, last))[::-1]


def _newest_first(site: str | os.PathLike[str]) -> Iterator[Entry]:
    """The entries from the end back, reading no more of the file than is asked for."""
    path = Path(site, LOG_FILE)
    if not (path.exists() and path.stat().st_size):
        return
    with path.open("rb") as log, mmap(log.fileno(), 0, access=ACCESS_READ) as content:
        end = len(content)
        while end > 0:
            start = content.rfind(b"\n", 0, end - 1) + 1
            with suppress(ValueError):  # a line that a full disk or a power cut left unfinished
                yield json.loads(content[start:end])
            end = start


def system_user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container may run under a number that has no name
        return f"user {os.getuid()}"


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return value.astimezone().isoformat(timespec="seconds")
    return value.tolist() if hasattr(value, "tolist") else str(value)
