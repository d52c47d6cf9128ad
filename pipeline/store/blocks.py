"""The search index on disk: the vectors of tracks with neighbouring ids, at one byte a number.

A block is only a compact copy of rows in other tables. Any change to one of its tracks empties it
and gives it a new revision, by trigger, so it can be neither stale nor left over from an erasure.
Readers pack empty blocks for themselves, and the writer saves those that have come to rest.
"""

import sqlite3
from typing import NamedTuple

import numpy as np

from pipeline.store.schema import BLOCK_TRACKS
from pipeline.store.track import WALL_CLOCK
from pipeline.transport.messages import unpack_vectors
from tracking.direction import DIRECTIONS

ROW = np.dtype(
    [
        ("track", "<i8"),
        ("start", "<f8"),
        ("end", "<f8"),
        ("origin", "<f8"),  # NaN off the wall clock
        ("period", "<i4"),
        ("camera", "<i4"),
        ("direction", "<i2"),
        ("centre", "<i2"),
        ("scale", "<f4"),
    ]
)
_DIRECTION = " ".join(f"WHEN '{name}' THEN {code}" for code, name in enumerate(DIRECTIONS))
_TRACKS_OF_BLOCK = f"""
SELECT tracks.id, first_seen, last_seen, CASE timeline WHEN {WALL_CLOCK} THEN origin END,
    period, cameras.id, CASE direction {_DIRECTION} END, vector
FROM tracks
CROSS JOIN track_vectors ON track = tracks.id
CROSS JOIN recordings ON recordings.id = recording
CROSS JOIN cameras ON cameras.name = camera
WHERE tracks.id BETWEEN ?1 * {BLOCK_TRACKS} AND (?1 + 1) * {BLOCK_TRACKS} - 1
    AND period IS NOT NULL AND NOT hidden
"""


class Block(NamedTuple):
    """Track i's vector is about `centres[rows[i].centre] + rows[i].scale * codes[i]`.

    There is a centre for each camera, so that no digits are spent on what its tracks share.
    """

    rows: np.ndarray
    centres: np.ndarray
    codes: np.ndarray


def read_block(database: sqlite3.Connection, block: int) -> Block | None:
    """A block, or None if it has no track to search."""
    query = "SELECT rows, centres, codes FROM blocks WHERE id = ? AND rows IS NOT NULL"
    packed = database.execute(query, (block,)).fetchone() or _pack(database, block)
    if packed is None:
        return None
    rows = np.frombuffer(packed[0], ROW)
    codes = np.frombuffer(packed[2], np.int8).reshape(len(rows), -1)
    return Block(rows, np.frombuffer(packed[1], "<f4").reshape(-1, codes.shape[1]), codes)


def save_blocks(database: sqlite3.Connection, limit: int = -1) -> None:
    """Save empty blocks, other than the newest and those in which a track still goes on."""
    at_rest = database.execute(
        "SELECT id FROM blocks WHERE rows IS NULL AND id < (SELECT max(id) FROM blocks) AND id "
        f"NOT IN (SELECT id / {BLOCK_TRACKS} FROM tracks INDEXED BY open_tracks WHERE ended = 0) "
        "LIMIT ?",
        (limit,),
    )
    for (block,) in at_rest.fetchall():
        if packed := _pack(database, block):
            change = "UPDATE blocks SET (rows, centres, codes) = (?, ?, ?) WHERE id = ?"
            database.execute(change, (*packed, block))
        else:
            database.execute("DELETE FROM blocks WHERE id = ?", (block,))


def _pack(database: sqlite3.Connection, block: int) -> tuple[bytes, bytes, bytes] | None:
    if not (found := database.execute(_TRACKS_OF_BLOCK, (block,)).fetchall()):
        return None
    found.sort(key=lambda row: row[4])  # by period, so that a search fetches each mean once
    rows = np.array([(*row[:-1], 0, 0) for row in found], ROW)
    vectors = unpack_vectors([row[-1] for row in found])
    cameras, rows["centre"] = np.unique(rows["camera"], return_inverse=True)
    centres = np.array([vectors[rows["camera"] == camera].mean(0) for camera in cameras], "<f4")
    rest = vectors - centres[rows["centre"]]
    rows["scale"] = np.maximum(rest.max(1), -rest.min(1)) / 127 + np.finfo(np.float32).tiny
    rest /= rows["scale"][:, None]
    return rows.tobytes(), centres.tobytes(), np.rint(rest, out=rest).astype(np.int8).tobytes()
