"""Entering recordings in the gallery, each at its place in time."""

import math
import sqlite3

from pipeline.runs.recordings import Recording
from pipeline.store.track import WALL_CLOCK

ROUNDING = 1e-6  # seconds


def camera_named(database: sqlite3.Connection, name: str) -> str:
    """A camera's name as the site first spelled it. A new camera is added."""
    for (known,) in database.execute("SELECT name FROM cameras").fetchall():
        if known.casefold() == name.casefold():
            return known
    database.execute("INSERT INTO cameras (name) VALUES (?)", (name,))
    return name


def place_untimed(
    database: sqlite3.Connection, camera: str, recording: Recording, timeline: int
) -> tuple[int, float]:
    """The timeline and origin of a file that was given with others, and whose start is unknown.

    It follows its camera's earlier files.
    """
    if recording.follows is not None:
        return timeline, recording.follows
    count, measured, end = database.execute(
        "SELECT count(*), count(length), max(origin + length) FROM recordings "
        "WHERE camera = ? AND timeline = ?",
        (camera, timeline),
    ).fetchone()
    return (timeline, end or 0) if count == measured else (new_timeline(database), 0)


def find_stored(
    database: sqlite3.Connection, camera: str, signature: str, recording: Recording
) -> tuple[int, bool] | None:
    """The id of this very file or clip, and whether it is finished. An overlap is refused."""
    start, end = recording.offset, recording.offset + (recording.duration or math.inf)
    for key, finished, offset, duration in database.execute(
        "SELECT id, finished, clip_offset, clip_duration FROM recordings "
        "WHERE camera = ? AND signature = ?",
        (camera, signature),
    ).fetchall():
        if (offset, duration) == (recording.offset, recording.duration):
            return key, finished
        if min(end, offset + (duration or math.inf)) - max(start, offset) > ROUNDING:
            raise ValueError(
                f"Camera {camera} has another part of {recording.location} that overlaps this one, "
                f"from {offset:g} s, so people would be stored twice. Use a new site."
            )
    return None


def new_timeline(database: sqlite3.Connection) -> int:
    query = f"SELECT coalesce(max(timeline), {WALL_CLOCK}) + 1 FROM recordings"
    return database.execute(query).fetchone()[0]
