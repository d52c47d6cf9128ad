"""Search across cameras: CMC, mAP and rank persistence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.clips import stretches
from pipeline.store import GalleryReader, Track
from pipeline.store.footage import Footage
from pipeline.truth import NOBODY
from reid import Matcher
from reid.persistence import Persistence, rank_persistence
from reid.scores import Scores, score

CMC_RANKS = 20
PERSISTENCE_RANKS = (1, 5, 10)
PERSISTENCE_SECONDS = (0, 10, 30, 60, 300, 900, 3600)
PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class RankingScore:
    """`cmc` starts at rank 1. `map` is trapezoidal, as in the paper; `map_step` is torchreid's."""

    probes: int
    rank1: float
    rank5: float
    rank10: float
    map: float
    map_step: float
    cmc: list[float]


@dataclass(frozen=True)
class PersistenceScore:
    """Of the probes whose person appears later in another camera, as seen by a watch.

    Attributes:
        curve: How many keep a true match in the `top` for at least each number of seconds.
        lasted: How many still list one when the footage ends, which cuts their time short.
    """

    top: int
    probes: int
    curve: dict[int, float]
    lasted: float


class Ranking:
    """Each track of a true person who is seen elsewhere, against the other cameras' tracks."""

    def __init__(
        self,
        gallery: GalleryReader,
        matcher: Matcher,
        tracks: Sequence[Track],
        people: Mapping[int, int],
    ) -> None:
        self._people = np.array([people.get(track.id, NOBODY) for track in tracks], int)
        self._cameras = np.unique([track.camera for track in tracks], return_inverse=True)[1]
        self._timelines = np.array([track.timeline for track in tracks])
        self._arrivals = np.array([track.origin + track.start for track in tracks])
        visits = np.unique(np.c_[self._people, self._cameras][self._people != NOBODY], axis=0)
        known, cameras = np.unique(visits[:, 0], return_counts=True)
        self._probes = np.flatnonzero(np.isin(self._people, known[cameras > 1]))
        self._distances = np.empty((len(self._probes), len(tracks)), np.float32)
        sets = gallery.centred_sets([track.id for track in tracks]) if len(self._probes) else []
        for rows, probes in self._blocks():
            self._distances[rows] = matcher.compare_sets([sets[probe] for probe in probes], sets)
            self._distances[rows][self._cameras[probes, None] == self._cameras] = np.inf

    def score(self, among_people: bool = False) -> RankingScore | None:
        """`among_people` leaves the tracks that match nobody out of the gallery."""
        if not len(self._probes):
            return None
        kept = (self._people != NOBODY) | (not among_people)
        labels = [side[at] for side in (self._people, self._cameras) for at in (self._probes, kept)]
        return _summarise(
            score((self._distances[rows, kept] for rows, _ in self._blocks()), *labels)
        )

    def persistence(self, top: int, footage: Sequence[Footage]) -> PersistenceScore | None:
        """The clock stands still between clips, where no stranger could arrive."""
        parts = []
        for timeline in np.unique(self._timelines[self._probes]):
            here = self._timelines == timeline
            spans = np.array(
                stretches(
                    (one.origin + one.since, one.origin + one.until)
                    for one in footage
                    if one.timeline == timeline
                )
            )
            filmed = np.r_[0, np.cumsum(spans[:, 1] - spans[:, 0])].repeat(2)[1:-1]
            arrivals, end = np.interp(self._arrivals[here], spans.ravel(), filmed), filmed[-1]
            for rows, probes in self._blocks():
                unwatched = (
                    (self._cameras[probes, None] == self._cameras[here])
                    | (self._arrivals[probes, None] > self._arrivals[here])
                    | ~here[probes, None]
                )
                is_match = self._people[probes, None] == self._people[here]
                distances = self._distances[rows, here]
                part = rank_persistence(distances, is_match, arrivals, top, end, unwatched)
                parts.append((part.seconds, part.listed, part.lasted))
        if not parts:
            return None
        whole = Persistence(*map(np.concatenate, zip(*parts, strict=True)))
        if not (probes_scored := int(np.isfinite(whole.seconds).sum())):
            return None
        shares = (100 * whole.curve(PERSISTENCE_SECONDS)).tolist()
        curve = dict(zip(PERSISTENCE_SECONDS, shares, strict=True))
        return PersistenceScore(
            top, probes_scored, curve, 100 * int(whole.lasted.sum()) / probes_scored
        )

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(self._probes), PROBES_AT_ONCE):
            rows = slice(start, start + PROBES_AT_ONCE)
            yield rows, self._probes[rows]


def _summarise(scores: Scores) -> RankingScore:
    cmc = (100 * scores.cmc(CMC_RANKS)).tolist()
    means = 100 * scores.map_trapezoid, 100 * scores.map_step
    return RankingScore(len(scores.first_match), cmc[0], cmc[4], cmc[9], *means, cmc)
