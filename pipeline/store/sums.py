"""Sums of each camera's vectors, in all and by period, and the means that they give."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reid.camera_means import REACH, Totals, local_means, site_mean

PERIOD_SECONDS = 600


def period_of(database: sqlite3.Connection, track: int) -> int:
    """The period in which a track starts, which is made if need be."""
    camera, timeline, moment = database.execute(
        "SELECT camera, timeline, origin + first_seen "
        "FROM tracks JOIN recordings ON recordings.id = recording WHERE tracks.id = ?",
        (track,),
    ).fetchone()
    key = camera, timeline, math.floor(moment / PERIOD_SECONDS)
    find = "SELECT id FROM periods WHERE camera = ? AND timeline = ? AND number = ?"
    make = "INSERT INTO periods (camera, timeline, number) VALUES (?, ?, ?) RETURNING id"
    return (database.execute(find, key).fetchone() or database.execute(make, key).fetchone())[0]


def shift(database: sqlite3.Connection, period: int, change: Totals) -> None:
    """Add to a period's sums and to its camera's. A period that loses its last track goes."""
    run = database.execute
    (revision,) = run("UPDATE gallery SET revision = revision + 1 RETURNING revision").fetchone()
    (camera,) = run(
        "UPDATE periods SET revision = ? WHERE id = ? RETURNING camera", (revision, period)
    ).fetchone()
    for table, column, key in (("periods", "id", period), ("cameras", "name", camera)):
        sums = "vector_sum, crop_count, track_count"
        packed, crops, tracks = run(
            f"SELECT {sums} FROM {table} WHERE {column} = ?", (key,)
        ).fetchone()
        total = change[0] + (np.frombuffer(packed, "<f8") if packed else 0)
        crops, tracks = crops + change[1], tracks + change[2]
        run(
            f"UPDATE {table} SET ({sums}) = (?, ?, ?) WHERE {column} = ?",
            (total.astype("<f8").tobytes() if tracks else None, crops, tracks, key),
        )
    run("DELETE FROM periods WHERE id = ? AND track_count = 0", (period,))


class Means:
    """What to subtract from vectors before comparing them, as the sums stand now."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        query = "SELECT name, vector_sum, crop_count, track_count FROM cameras WHERE crop_count > 0"
        self._cameras: dict[str, Totals] = {
            name: (np.frombuffer(packed, "<f8"), crops, tracks)
            for name, packed, crops, tracks in self._run(query)
        }
        sums, crops, tracks = zip((np.zeros(1), 0, 0), *self._cameras.values(), strict=True)
        self._site: Totals = sum(sums[1:], sums[0]), sum(crops), sum(tracks)

    def of_site(self) -> np.ndarray:
        """For an image, which comes from no known camera."""
        return site_mean(self._site).astype(np.float32)

    def of_periods(self, periods: Sequence[int | None]) -> np.ndarray:
        """The (n, d) means of some periods; for None, the site's."""
        found: dict[int | None, np.ndarray] = {None: self.of_site()}
        wanted = "id IN (SELECT value FROM json_each(?))"
        for ids, means in self._around(wanted, json.dumps(periods), 0):
            found.update(zip(ids.tolist(), means, strict=True))
        return np.array([found[period] for period in periods])

    def changed(self, revision: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of period ids (p,) and means (p, d): all within reach of a later change."""
        return self._around("revision > ?", revision, REACH)

    def _around(
        self, condition: str, value: object, margin: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        numbers = defaultdict(list)
        query = f"SELECT camera, timeline, number FROM periods WHERE {condition}"
        for camera, timeline, number in self._run(query, (value,)):
            numbers[camera, timeline].append(number)
        for (camera, timeline), found in numbers.items():
            ordered = np.sort(found)
            for near in np.split(ordered, np.flatnonzero(np.diff(ordered) > 4 * REACH + 1) + 1):
                yield self._between(camera, timeline, int(near[0]) - margin, int(near[-1]) + margin)

    def _between(
        self, camera: str, timeline: int, first: int, last: int
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = self._run(
            "SELECT id, number, crop_count, track_count, vector_sum FROM periods "
            "WHERE camera = ? AND timeline = ? AND number BETWEEN ? AND ? ORDER BY number",
            (camera, timeline, first - REACH, last + REACH),
        )
        *counts, packed = zip(*rows, strict=True)
        ids, numbers, crops, tracks = np.array(counts)
        sums = np.frombuffer(b"".join(packed), "<f8").reshape(len(ids), -1)
        means = local_means(numbers, sums, crops, tracks, self._cameras[camera], self._site)
        inside = (first <= numbers) & (numbers <= last)
        return ids[inside], means[inside].astype(np.float32)
