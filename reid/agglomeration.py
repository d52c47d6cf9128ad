"""Grouping tracks into people, with no threshold to set.

The two groups whose likeness is least probable for strangers are merged, again and again, which
gives a tree. People are the branches that stand apart from the rest, and whose links are closer
than chance explains. How close that must be follows from the result itself, as in Benjamini and
Hochberg's control of false discoveries: the more people there are, and the fewer of them return,
the more a link must show.
"""

import math
from dataclasses import dataclass

import numpy as np

from reid.calibration import Calibration

EVEN = 0.5  # the chance at which a pair is no nearer than most strangers
LEAST_CHANCE = 1e-12
HIGHEST_BAR = 0.06  # or else calling everyone one person would excuse itself
DOUBTED_LINKS = 3  # a few links could all be chance, so they do not lower the count of people
# People are counted at this many times the rate asked for. At that rate itself, one person who
# just fails would count as several, which tightens the bar until everyone falls apart.
LENIENCE = 3


@dataclass(eq=False)
class _Branch:
    """Two groups merged by moving `row` into `column`. Chances are those of strangers."""

    row: int
    column: int
    parts: list[_Branch]
    links: int
    pairs: float  # the weight of the pairs of tracks within it
    usual_chance: float  # of those pairs
    last_chance: float  # of the link that made it
    next_chance: float = EVEN  # of the link that ends it


def agglomerate(
    distances: np.ndarray,
    known: np.ndarray,
    calibration: Calibration,
    *,
    weights: np.ndarray,
    impossible: np.ndarray,
    favour: np.ndarray,
    wrong_link_rate: float,
) -> np.ndarray:
    """Group n new tracks with each other, and with the people that m older tracks belong to.

    Args:
        distances: (n, n + m), from each new track to the new tracks and then the older ones.
        known: (m,) the person of each older track. These people are never merged or split.
        weights: (n + m,) how much each track counts in its group.
        impossible: (n, n + m) pairs that are not one person.
        favour: (n, n + m) how many times likelier each pair is for other reasons than looks.
        wrong_link_rate: The share of links that chance may be expected to have made.

    Returns:
        (n + m,) a group number for each track.
    """
    new, people = len(distances), np.unique(known, return_inverse=True)[1]
    columns = np.concatenate([np.arange(new), new + people]).astype(np.int64)
    table = _Table(columns, distances, weights, impossible, favour, calibration)
    tree, groups = _grow(table, calibration.exponent), np.arange(len(table.weights))
    bar = _bar(tree, len(columns), len(groups), LENIENCE * wrong_link_rate) / LENIENCE
    for branch in _prune(tree, bar):
        groups[branch.row] = groups[branch.column]
    return groups[columns]


def _bar(tree: list[_Branch], tracks: int, groups: int, wrong_link_rate: float) -> float:
    """The highest chance at which the links that it lets in are wrong no more often than that."""
    bar = math.inf
    while True:
        people = groups - len(_prune(tree, bar))
        links = tracks - people
        pairs = math.comb(people + min(links, DOUBTED_LINKS), 2)
        lower = wrong_link_rate * links / max(pairs, 1)
        if lower >= bar:
            return bar
        bar = lower


def _grow(table: _Table, exponent: float) -> list[_Branch]:
    """Every merge, in order."""
    tree, tips = list[_Branch](), dict[int, _Branch]()
    while True:
        row, column, chance = table.likeliest()
        if chance >= EVEN:
            return tree
        chance, across = max(chance, LEAST_CHANCE), table.weights[row] * table.weights[column]
        parts = [tips.pop(group) for group in (row, column) if group in tips]
        # The root of a chance is a distance, and it is those that are averaged.
        pairs, total = across, across * chance ** (1 / exponent)
        for part in parts:
            part.next_chance = chance
            pairs += part.pairs
            total += part.pairs * part.usual_chance ** (1 / exponent)
        links, usual = 1 + sum(part.links for part in parts), (total / pairs) ** exponent
        tips[column] = _Branch(row, column, parts, links, pairs, usual, chance)
        tree.append(tips[column])
        table.merge(row, column)


def _prune(tree: list[_Branch], bar: float) -> list[_Branch]:
    """The merges, last first, within those branches that clear the bar and stand apart the most."""
    worth, whole = dict[_Branch, float](), set()
    for branch in tree:
        worth[branch] = sum(worth[part] for part in branch.parts)
        chance = math.sqrt(branch.usual_chance * branch.last_chance)
        own = branch.links * math.log(branch.next_chance / chance)
        # Many tracks are less often all alike by chance than two are.
        if own > worth[branch] and chance <= min(bar * branch.links**0.25, HIGHEST_BAR):
            worth[branch] = own
            whole.add(branch)
    for branch in reversed(tree):
        if branch in whole:
            whole.update(branch.parts)
    return [branch for branch in reversed(tree) if branch in whole]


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
        self.weights = np.add.reduceat(weights[order].astype(np.float64), firsts)

        def by_group(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat((values * weights)[:, order], firsts, axis=1) / self.weights

        # An infinite distance survives every average, which keeps two groups apart for good.
        self._distances = by_group(np.where(impossible, np.inf, distances))
        self._distances[range(new), range(new)] = np.inf
        self._favour = by_group(favour)
        self._chances = self._chances_of(np.s_[:, :])
        self._nearest = self._chances.argmin(axis=1)

    def likeliest(self) -> tuple[int, int, float]:
        chances = self._chances[np.arange(len(self._nearest)), self._nearest]
        row = int(chances.argmin())
        return row, int(self._nearest[row]), float(chances[row])

    def merge(self, row: int, column: int) -> None:
        """Move the group of `row` into that of `column`."""
        has_row = column < len(self._nearest)
        share = self.weights[row] / (self.weights[row] + self.weights[column])
        self.weights[column] += self.weights[row]
        for table in self._distances, self._favour:
            table[:, column] = share * table[:, row] + (1 - share) * table[:, column]
            if has_row:
                table[column] = share * table[row] + (1 - share) * table[column]
        for table in self._distances, self._chances:
            table[row] = table[:, row] = np.inf
        self._chances[:, column] = self._chances_of(np.s_[:, column])
        if has_row:
            self._chances[column] = self._chances_of(np.s_[column])
        best = self._chances[np.arange(len(self._nearest)), self._nearest]
        stale = (self._nearest == row) | (self._nearest == column)
        stale |= self._chances[:, column] < best
        self._nearest[stale] = self._chances[stale].argmin(axis=1)
        self._nearest[row] = row

    def _chances_of(self, part: int | tuple[slice | int, slice | int]) -> np.ndarray:
        distances = self._distances[part]
        return np.where(distances < np.inf, self._chance(distances) / self._favour[part], np.inf)
