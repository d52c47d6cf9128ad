"""Learning a metric from a site's own tracks, and checking it on people that it did not see.

Crops of one track, or of one person, show what changes without anyone becoming someone else, and
`WCCN` damps that. Tracks known to be different people show how near strangers then come. A metric
is judged by its **evidence**: how many bits less probable for a stranger it makes a true match.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from reid.calibration import Calibration
from reid.metrics.wccn import WCCN

STRENGTHS = (10.0, 30.0, 100.0, 300.0)
FOLDS = 3
LEAST_PEOPLE = 2 * FOLDS
LEAST_STRANGERS = 30  # with fewer pairs known to differ, those that were not linked stand in
LEAST_MATCHES = 10  # fewer pairs prove nothing, and would favour the metric that linked them
MOST_BITS = 30
LEAST_GAIN = 0.25  # bits; less is within the noise of the trial

type Sets = Sequence[np.ndarray]
type Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Evidence:
    """Mean bits for the two halves of a track, and for two tracks of one person (0 if few)."""

    within_tracks: float
    between_tracks: float

    def beats(self, other: Evidence) -> bool:
        """Whether it is clearly better in one way and worse in neither."""
        gains = np.subtract([*vars(self).values()], [*vars(other).values()])
        return bool(gains.min() >= 0 and gains.max() >= LEAST_GAIN)


class SiteTrials:
    """The matches and the strangers among n tracks.

    Args:
        people: (n,) who each track is, by labels or by linking.
        different: (n, n) the pairs that are certainly not one person.
    """

    def __init__(self, people: np.ndarray, different: np.ndarray) -> None:
        self._people = np.unique(people, return_inverse=True)[1]
        if (count := self._people.max(initial=-1) + 1) < LEAST_PEOPLE:
            raise ValueError(
                f"Only {count} people were seen, too few to learn from. Add footage until there "
                f"are {LEAST_PEOPLE} or more."
            )
        same = self._people[:, None] == self._people
        self._matches = np.triu(same, 1)
        self._matches &= self._matches.sum() >= LEAST_MATCHES
        self._strangers = np.triu(different & ~same)
        if self._strangers.sum() < LEAST_STRANGERS:
            self._strangers = np.triu(~same)

    def evidence(self, sets: Sets, compare: Compare) -> Evidence:
        """Of a fixed metric. `sets` holds each track's centred vectors, in order of time."""
        return _mean([self._bits(_views(sets), compare, np.ones(len(sets), bool))])

    def learn(self, sets: Sets) -> list[tuple[WCCN, Evidence]]:
        """Metrics of rising strength, fitted on everyone, each with its held-out evidence."""
        views = _views(sets)
        bits: dict[float, list[list[np.ndarray]]] = {strength: [] for strength in STRENGTHS}
        for fold in range(FOLDS):
            held_out = self._people % FOLDS == fold
            for metric in self._fit(sets, ~held_out):
                embedded = [metric.transform(view + metric.mean_) for view in views]
                bits[metric.strength].append(self._bits(embedded, metric.compare, held_out))
        everyone = np.ones(len(sets), bool)
        return [(metric, _mean(bits[metric.strength])) for metric in self._fit(sets, everyone)]

    def _fit(self, sets: Sets, chosen: np.ndarray) -> list[WCCN]:
        kept = [sets[row] for row in np.flatnonzero(chosen).tolist()]
        people = np.repeat(self._people[chosen], [len(vectors) for vectors in kept])
        fitted = WCCN().fit(np.vstack(kept), people)
        return [copy(fitted).set_params(strength=strength) for strength in STRENGTHS]

    def _bits(self, views: Sets, compare: Compare, judged: np.ndarray) -> list[np.ndarray]:
        (whole, early, late), people = views, int(self._people.max()) + 1
        halves = np.diag(judged & (early != late).any(axis=1))
        trials = (compare(early, late), halves), (compare(whole, whole), self._matches & judged)
        chances = [
            Calibration.fit(found[self._strangers], people).chance(found[true])
            for found, true in trials
        ]
        return [-np.log2(np.maximum(chance, 2.0**-MOST_BITS)) for chance in chances]


def _views(sets: Sets) -> list[np.ndarray]:
    """The (n, d) means of whole tracks, of their first halves and of their second."""
    halves = [(one, one[: max(len(one) // 2, 1)], one[len(one) // 2 :]) for one in sets]
    return [np.array([part.mean(0) for part in parts]) for parts in zip(*halves, strict=True)]


def _mean(folds: list[list[np.ndarray]]) -> Evidence:
    joined = map(np.concatenate, zip(*folds, strict=True))
    return Evidence(*(float(bits.mean()) if bits.size else 0.0 for bits in joined))
