"""Sums of each camera's vectors, in all and by period, and the means that they give."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from pipeline.store.schema import IN_LIST
from reid.camera_means import REACH, Totals, local_means, site_mean

PERIOD_SECONDS = 600
PERIODS_AT_ONCE = 128  # few enough to stay in the processor's cache

type Runs = Iterator[tuple[np.ndarray, np.ndarray]]
"""Some periods at a time: their ids (p,) and their means (p, d)."""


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

    def of_cameras(self) -> dict[str, np.ndarray]:
        """What each camera's periods lean on: the mean of one in which nobody was seen."""
        none, empty = np.zeros(1, int), np.zeros((1, len(self._site[0])))
        return {
            camera: local_means(none, empty, none, none, totals, self._site)[0]
            for camera, totals in self._cameras.items()
        }

    def of_periods(self, periods: Sequence[int | None]) -> np.ndarray:
        """The (n, d) means of some periods; for None, the site's."""
        found: dict[int | None, np.ndarray] = {None: self.of_site()}
        for ids, means in self._around(f"id {IN_LIST}", json.dumps(periods), 0):
            found.update(zip(ids.tolist(), means, strict=True))
        return np.array([found[period] for period in periods])

    def throughout(self, camera: str) -> Runs:
        return self._around("camera = ?", camera, 0)

    def changed(self, revision: int) -> Runs:
        """Those of every period within reach of one that has changed since a revision."""
        return self._around("revision > ?", revision, REACH)

    def _around(self, condition: str, value: object, margin: int) -> Runs:
        numbers = defaultdict(list)
        query = f"SELECT camera, timeline, number FROM periods WHERE {condition}"
        for camera, timeline, number in self._run(query, (value,)):
            numbers[camera, timeline].append(number)
        for (camera, timeline), found in numbers.items():
            for some in batched(sorted(found), PERIODS_AT_ONCE, strict=False):
                yield self._of_numbers(camera, timeline, _widened(some, margin))

    def _of_numbers(
        self, camera: str, timeline: int, wanted: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = self._run(
            "SELECT id, number, crop_count, track_count, vector_sum FROM periods "
            f"WHERE camera = ? AND timeline = ? AND number {IN_LIST} ORDER BY number",
            (camera, timeline, json.dumps(_widened(wanted, REACH))),
        )
        *counts, packed = zip(*rows, strict=True)
        ids, numbers, crops, tracks = np.array(counts)
        sums = np.frombuffer(b"".join(packed), "<f8").reshape(len(ids), -1)
        means = local_means(numbers, sums, crops, tracks, self._cameras[camera], self._site)
        inside = np.isin(numbers, wanted)
        return ids[inside], means[inside].astype(np.float32)


def _widened(numbers: Sequence[int], margin: int) -> list[int]:
    return list({number + step for number in numbers for step in range(-margin, margin + 1)})
