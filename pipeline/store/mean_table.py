"""The mean of every period, in memory, kept up to date with little work."""

import sqlite3

import numpy as np

from pipeline.store.sums import Means, Runs


class MeanTable:
    """The mean of the period with id i is `means[places[i]]`."""

    def __init__(self) -> None:
        self.means = np.empty((0, 0), np.float32)
        self.places = np.empty(0, np.int32)
        self._used = 0
        self._revision = 0
        self._leant_on: dict[str, np.ndarray] = {}

    def refresh(self, database: sqlite3.Connection, step: float) -> None:
        """A new track moves the means near it in time, and all its camera's others a little.

        Those others are worked out again once they could be out by `step` in any number.
        """
        (revision,) = database.execute("SELECT revision FROM gallery").fetchone()
        current = Means(database)
        if revision < self._revision:  # the site was put back from a copy
            self._leant_on.clear()
        if self._leant_on:
            self._enter(database, current.changed(self._revision))
        for camera, mean in current.of_cameras().items():
            if np.abs(mean - self._leant_on.get(camera, np.inf)).max() > step:
                self._enter(database, current.throughout(camera))
                self._leant_on[camera] = mean
        self._revision = revision

    def _enter(self, database: sqlite3.Connection, runs: Runs) -> None:
        for periods, means in runs:
            if periods.max() >= len(self.places) or self._used + len(periods) > len(self.means):
                self._make_room(database, means.shape[1])
            new = periods[self.places[periods] < 0]
            self.places[new] = np.arange(self._used, self._used + len(new))
            self._used += len(new)
            self.means[self.places[periods]] = means

    def _make_room(self, database: sqlite3.Connection, length: int) -> None:
        """Drop the periods that are gone, and leave room for all the others and more."""
        periods = np.array([period for (period,) in database.execute("SELECT id FROM periods")])
        kept = periods[periods < len(self.places)]
        kept = kept[self.places[kept] >= 0]
        spare = len(periods) // 4 + 256
        means = np.empty((len(periods) + spare, length), np.float32)
        places = np.full(periods.max() + spare, -1, np.int32)
        if len(kept):
            means[: len(kept)], places[kept] = self.means[self.places[kept]], np.arange(len(kept))
        self.means, self.places, self._used = means, places, len(kept)
