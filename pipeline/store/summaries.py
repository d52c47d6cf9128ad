"""What a track's row says about its tracklets and crops. None of it grows with a track's length."""

import sqlite3

import numpy as np

from pipeline.camera.crops import choose_varied
from pipeline.store.schema import MISCOUNTED
from pipeline.store.sums import period_of, shift
from pipeline.transport.messages import pack_vector, unpack_path, unpack_vectors
from tracking.direction import direction_of_travel
from tracking.tracklets import BOX, TIME

_END_OF_PATH = """
SELECT rows FROM paths WHERE tracklet = (
    SELECT id FROM tracklets WHERE track = ? ORDER BY first_seen {order} LIMIT 1
) ORDER BY id {order} LIMIT 1
"""


def summarise_path(database: sqlite3.Connection, track: int) -> None:
    """Bring a track's times and direction up to date, and whether it is scenery."""
    first, last = (
        unpack_path(database.execute(_END_OF_PATH.format(order=order), (track,)).fetchone()[0])[end]
        for order, end in (("ASC", 0), ("DESC", -1))
    )
    database.execute(
        "UPDATE tracks SET first_seen = ?, last_seen = ?, direction = ?, scenery = NOT EXISTS "
        "(SELECT 1 FROM tracklets WHERE track = tracks.id AND NOT scenery) WHERE id = ?",
        (first[TIME], last[TIME], direction_of_travel(first[BOX], last[BOX]), track),
    )


def summarise_crops(database: sqlite3.Connection, track: int, max_crops: int | None = None) -> None:
    """Keep a track's most telling crops, and put their mean in its place and in the sums."""
    run = database.execute
    rows = run("SELECT id, quality, vector FROM crops WHERE track = ?", (track,)).fetchall()
    withdraw(database, track)
    if not rows:
        return
    ids, qualities, packed = zip(*rows, strict=True)
    vectors = unpack_vectors(list(packed))
    if max_crops and len(ids) > max_crops:
        kept = choose_varied(vectors, np.array(qualities), max_crops)
        dropped = [(crop,) for row, crop in enumerate(ids) if row not in kept]
        database.executemany("DELETE FROM crops WHERE id = ?", dropped)
        vectors = vectors[sorted(kept)]
    run("INSERT INTO track_vectors VALUES (?, ?)", (track, pack_vector(vectors.mean(0))))
    run("UPDATE tracks SET crop_count = ? WHERE id = ?", (len(vectors), track))
    _count(database, track, wanted=True)


def withdraw(database: sqlite3.Connection, track: int) -> None:
    """Take a track's vector out of the sums and the index."""
    _count(database, track, wanted=False)
    database.execute("DELETE FROM track_vectors WHERE track = ?", (track,))
    database.execute("UPDATE tracks SET crop_count = 0 WHERE id = ?", (track,))


def follow_hiding(database: sqlite3.Connection) -> None:
    """Take tracks that have been hidden out of the sums, and put back those that no longer are."""
    query = f"SELECT id FROM tracks INDEXED BY miscounted_tracks WHERE {MISCOUNTED}"
    for (track,) in database.execute(query).fetchall():
        _count(database, track, wanted=True)


def summarise_all(database: sqlite3.Connection) -> None:
    """Start again from the paths and the crops' vectors."""
    for statement in (
        "DELETE FROM track_vectors",
        "DELETE FROM periods",
        "UPDATE tracks SET period = NULL",
        "UPDATE cameras SET crop_count = 0, track_count = 0, vector_sum = NULL",
    ):
        database.execute(statement)
    for (track,) in database.execute("SELECT id FROM tracks").fetchall():
        summarise_path(database, track)
        summarise_crops(database, track)


def _count(database: sqlite3.Connection, track: int, wanted: bool) -> None:
    """See that a track is in the sums if it is wanted there and not hidden, and otherwise not."""
    found = database.execute(
        "SELECT period, crop_count, vector FROM tracks JOIN track_vectors ON track = id "
        "WHERE id = ? AND (period IS NULL) = (? AND NOT hidden)",
        (track, wanted),
    ).fetchone()
    if found:
        old, count, mean = found
        period, sign = old or period_of(database, track), -1 if old else 1
        total = count * unpack_vectors([mean])[0].astype(np.float64)
        database.execute(
            "UPDATE tracks SET period = ? WHERE id = ?", (None if old else period, track)
        )
        shift(database, period, (sign * total, sign * count, sign))
