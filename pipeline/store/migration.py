"""Format 1 to format 2: the old tables are set aside, the new ones made, and the rows copied."""

import sqlite3

from pipeline.store.summaries import summarise_all
from pipeline.store.wiping import REBUILD

_OLD_TABLES = ("matcher", "cameras", "recordings", "tracks", "tracklets", "paths", "crops")
_OLD_INDEXES = (
    "tracks_by_recording",
    "tracklets_by_track",
    "paths_by_tracklet",
    "crops_by_tracklet",
)

SET_ASIDE_FORMAT_1 = "".join(
    [f"DROP INDEX {index};" for index in _OLD_INDEXES]
    + [f"ALTER TABLE {table} RENAME TO old_{table};" for table in _OLD_TABLES]
)

_COPIES = (
    # Ids that were used and deleted stay used.
    "INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence",
    # Format 1 left deleted crops in the file's free pages.
    f"UPDATE gallery SET fingerprint = (SELECT fingerprint FROM old_matcher), wipe = {REBUILD}",
    "INSERT INTO cameras (name) SELECT name FROM old_cameras",
    # Nothing says which recordings were made at the same time, so each has its own timeline.
    "INSERT INTO recordings (id, camera, source, signature, frames, finished, timeline, origin) "
    "SELECT id, camera, source, signature, frames, finished, id, 0 FROM old_recordings",
    "INSERT INTO tracks (id, recording, stored_at, ended) "
    "SELECT id, recording, stored_at, 1 FROM old_tracks",
    "INSERT INTO tracklets (id, recording, number, track, first_seen, last_seen, stored_at) "
    "SELECT *, strftime('%s') FROM old_tracklets",
    "INSERT INTO paths SELECT rowid, tracklet, rows FROM old_paths",
    "INSERT INTO crops SELECT old_crops.id, tracklet, track, frame, time, quality, vector, jpeg "
    "FROM old_crops CROSS JOIN tracklets ON tracklets.id = tracklet",
)


def take_over_format_1(database: sqlite3.Connection) -> None:
    for statement in (*_COPIES, *(f"DROP TABLE old_{table}" for table in _OLD_TABLES)):
        database.execute(statement)
    summarise_all(database)
