"""Grouping tracks into people, for as long as more links are right than their mistakes cost.

The two groups whose likeness is least probable for strangers are merged, again and again. Each step
lowers the bar, and calibration says how many pairs of strangers are expected to clear it. So the
stopping point needs no threshold, and is stricter on a site with more people to confuse.
"""

import numpy as np

from reid.calibration import Calibration

HOPELESS = 20  # links; this far below the best total, it will not recover


def agglomerate(
    distances: np.ndarray,
    known: np.ndarray,
    calibration: Calibration,
    *,
    weights: np.ndarray,
    impossible: np.ndarray,
    favour: np.ndarray,
    caution: float,
) -> np.ndarray:
    """Group n new tracks with each other, and with the people that m older tracks belong to.

    Args:
        distances: (n, n + m), from each new track to the new tracks and then the older ones.
        known: (m,) the person of each older track. These people are never merged or split.
        weights: (n + m,) how much each track counts in its group.
        impossible: (n, n + m) pairs that are not one person.
        favour: (n, n + m) how many times likelier each pair is for other reasons than looks.
        caution: The number of missed links that are as bad as one wrong link.

    Returns:
        (n + m,) a group number for each track.
    """
    new = len(distances)
    _, people = np.unique(known, return_inverse=True)
    columns = np.concatenate([np.arange(new), new + people]).astype(np.int64)
    table = _Table(columns, distances, weights, impossible, favour, calibration)
    merges, gain, bar, best, kept = [], 0.0, 0.0, 0.0, 0
    while table.pairs and gain > best - HOPELESS:
        row, column, chance = table.likeliest()
        gain += 1 - (1 + caution) * table.pairs * max(chance - bar, 0)
        bar = max(bar, chance)
        merges.append((row, column))
        if gain > best:
            best, kept = gain, len(merges)
        table.merge(row, column)
    groups = np.arange(columns.max(initial=-1) + 1)
    for row, column in reversed(merges[:kept]):
        groups[row] = groups[column]
    return groups[columns]


class _Table:
    """Average linkage. Rows are groups of new tracks; columns are those, then the known people."""

    def __init__(
        self,
        columns: np.ndarray,
        distances: np.ndarray,
        weights: np.ndarray,
        impossible: np.ndarray,
        favour: np.ndarray,
        calibration: Calibration,
    ) -> None:
        new = len(distances)
        order = np.argsort(columns, kind="stable")
        firsts = np.flatnonzero(np.diff(columns[order], prepend=-1))
        self._chance = calibration.chance
        self._weights = np.add.reduceat(weights[order].astype(np.float64), firsts)

        def by_group(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat((values * weights)[:, order], firsts, axis=1) / self._weights

        # An infinite distance survives every average, which keeps two groups apart for good.
        self._distances = by_group(np.where(impossible, np.inf, distances))
        self._distances[range(new), range(new)] = np.inf
        self._favour = by_group(favour)
        self._chances = self._chances_of(np.s_[:, :])
        self._nearest = self._chances.argmin(axis=1)
        possible = np.isfinite(self._distances)
        self.pairs = int(possible[:, :new].sum()) // 2 + int(possible[:, new:].sum())

    def likeliest(self) -> tuple[int, int, float]:
        chances = self._chances[np.arange(len(self._nearest)), self._nearest]
        row = int(chances.argmin())
        return row, int(self._nearest[row]), float(chances[row])

    def merge(self, row: int, column: int) -> None:
        """Move the group of `row` into that of `column`."""
        has_row = column < len(self._nearest)
        self.pairs -= self._pairs_of(row) + self._pairs_of(column) - 1
        share = self._weights[row] / (self._weights[row] + self._weights[column])
        self._weights[column] += self._weights[row]
        for table in self._distances, self._favour:
            table[:, column] = share * table[:, row] + (1 - share) * table[:, column]
            if has_row:
                table[column] = share * table[row] + (1 - share) * table[column]
        for table in self._distances, self._chances:
            table[row] = table[:, row] = np.inf
        self.pairs += self._pairs_of(column)
        self._chances[:, column] = self._chances_of(np.s_[:, column])
        if has_row:
            self._chances[column] = self._chances_of(np.s_[column])
        best = self._chances[np.arange(len(self._nearest)), self._nearest]
        stale = (self._nearest == row) | (self._nearest == column)
        stale |= self._chances[:, column] < best
        self._nearest[stale] = self._chances[stale].argmin(axis=1)
        self._nearest[row] = row

    def _pairs_of(self, group: int) -> int:
        line = self._distances[group] if group < len(self._nearest) else self._distances[:, group]
        return int(np.isfinite(line).sum())

    def _chances_of(self, part: int | tuple[slice | int, slice | int]) -> np.ndarray:
        distances = self._distances[part]
        return np.where(distances < np.inf, self._chance(distances) / self._favour[part], np.inf)
