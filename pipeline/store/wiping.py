"""Getting deleted rows out of the gallery's files.

SQLite zeroes what it deletes, but earlier copies of a row outlive it in two places: the
write-ahead log, and now and then the unused middle of a page that the row moved out of. The work
that is still due is kept in the gallery, so that the next writer finishes it after a crash.
"""

import logging
import sqlite3
import subprocess
import sys

from pipeline.store import scrubbing

log = logging.getLogger(__name__)

DONE, EMPTY_LOG, SCRUB = range(3)
SHRINK_FROM = 1 / 3  # a file with this share of free pages is written anew, to give them back


def wipe(database: sqlite3.Connection) -> None:
    """Do what is due, outside any transaction. It stays due if a reader is in the way."""
    run = database.execute
    (due,) = run("SELECT wipe FROM gallery").fetchone()
    if due == DONE or not _empty_log(database):
        return
    if due == SCRUB and not _scrub(database):
        try:
            run("VACUUM")
            run("UPDATE gallery SET wipe = ?", (EMPTY_LOG,))
        finally:  # a rebuild that ran out of space has left the log filling the disk
            emptied = _empty_log(database)
        if not emptied:
            return
    run("UPDATE gallery SET wipe = ?", (DONE,))


def _scrub(database: sqlite3.Connection) -> bool:
    """Zero the file's unused bytes where they are. False if it must be written anew instead."""
    path, free, pages = database.execute(
        "SELECT file, freelist_count, page_count "
        "FROM pragma_database_list, pragma_freelist_count, pragma_page_count WHERE name = 'main'"
    ).fetchone()
    if free >= SHRINK_FROM * pages:
        return False
    command = [sys.executable, "-I", "-S", scrubbing.__file__, path]
    # In a session of its own, so that Ctrl-C on a run does not turn this into a rebuild.
    script = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    database.execute("PRAGMA shrink_memory")  # cached pages would bring the old bytes back
    if script.returncode:
        reason = script.stderr.strip().rpartition("\n")[2] or f"exit status {script.returncode}"
        log.warning("%s could not be wiped in place, and is written anew (%s).", path, reason)
    return not script.returncode


def _empty_log(database: sqlite3.Connection) -> bool:
    run = database.execute
    (patience,) = run("PRAGMA busy_timeout").fetchone()
    run("PRAGMA busy_timeout = 0")  # cameras must not wait for someone's long export
    try:
        busy, _, _ = run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        run(f"PRAGMA busy_timeout = {patience}")
    return not busy
