"""Getting deleted rows out of the gallery's files.

SQLite zeroes what it deletes, but earlier copies of a row outlive it in two places: the
write-ahead log, and now and then the unused middle of a page that the row moved out of. The work
that is still due is kept in the gallery, so that the next writer finishes it after a crash.
"""

import sqlite3

DONE, EMPTY_LOG, REBUILD = range(3)


def wipe(database: sqlite3.Connection) -> bool:
    """Do what is due, outside any transaction. False if a reader of the log is in the way."""
    run = database.execute
    (due,) = run("SELECT wipe FROM gallery").fetchone()
    if due == DONE:
        return True
    try:
        if due == REBUILD:
            run("VACUUM")
            run("UPDATE gallery SET wipe = ?", (EMPTY_LOG,))
    finally:  # a rebuild that ran out of space has left the log filling the disk
        emptied = _empty_log(database)
    if emptied:
        run("UPDATE gallery SET wipe = ?", (DONE,))
    return emptied


def _empty_log(database: sqlite3.Connection) -> bool:
    run = database.execute
    (patience,) = run("PRAGMA busy_timeout").fetchone()
    run("PRAGMA busy_timeout = 0")  # cameras must not wait for someone's long export
    try:
        busy, _, _ = run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        run(f"PRAGMA busy_timeout = {patience}")
    return not busy
