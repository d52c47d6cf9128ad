"""Search across cameras: CMC, mAP and rank persistence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.mot.truth import NOBODY
from pipeline.runs.clips import stretches
from pipeline.store import GalleryReader, Track
from pipeline.store.footage import Footage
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


class RankingScores(NamedTuple):
    """`among_people` leaves the tracks that match nobody out of the gallery."""

    among_all: RankingScore | None
    among_people: RankingScore | None
    persistence: list[PersistenceScore]


def score_ranking(
    gallery: GalleryReader,
    matcher: Matcher,
    tracks: Sequence[Track],
    people: Mapping[int, int],
    footage: Sequence[Footage],
) -> RankingScores:
    """Each track of a true person who is seen elsewhere, against the other cameras' tracks.

    Only a block of probes' distances is held at a time.
    """
    who = np.array([people.get(track.id, NOBODY) for track in tracks], int)
    cameras = np.unique([track.camera for track in tracks], return_inverse=True)[1]
    timelines = np.array([track.timeline for track in tracks])
    visits = np.unique(np.c_[who, cameras][who != NOBODY], axis=0)
    known, seen_by = np.unique(visits[:, 0], return_counts=True)
    all_probes = np.flatnonzero(np.isin(who, known[seen_by > 1]))
    if not len(all_probes):
        return RankingScores(None, None, [])
    sets, before_end = gallery.centred_sets([one.id for one in tracks]), _clock(tracks, footage)
    moments = np.array([track.origin + track.start for track in tracks])
    searches: list[tuple[np.ndarray, list[Scores]]] = [
        (np.full(len(who), True), []),
        (who != NOBODY, []),
    ]
    watches: dict[int, list[Persistence]] = {top: [] for top in PERSISTENCE_RANKS}
    for probes in np.split(all_probes, range(PROBES_AT_ONCE, len(all_probes), PROBES_AT_ONCE)):
        own_camera = cameras[probes, None] == cameras
        distances = matcher.compare_sets([sets[probe] for probe in probes], sets)
        distances = np.where(own_camera, np.inf, distances)
        for kept, scores in searches:
            labels = [side[at] for side in (who, cameras) for at in (probes, kept)]
            scores.append(score(distances[:, kept], *labels))
        is_match = who[probes, None] == who
        unwatched = (
            own_camera | (moments[probes, None] > moments) | (timelines[probes, None] != timelines)
        )
        for top, parts in watches.items():
            parts.append(rank_persistence(distances, is_match, before_end, top, 0, unwatched))
    among_all, among_people = (_summarise(scores) for _, scores in searches)
    persistence = [one for top, parts in watches.items() if (one := _persistence(top, parts))]
    return RankingScores(among_all, among_people, persistence)


def _clock(tracks: Sequence[Track], footage: Sequence[Footage]) -> np.ndarray:
    """When each track arrives, with 0 at the end of its timeline's footage.

    The clock stands still between clips, where no stranger could arrive.
    """
    timelines = np.array([track.timeline for track in tracks])
    times = np.array([track.origin + track.start for track in tracks], float)
    for timeline in np.unique(timelines):
        here, own = timelines == timeline, [one for one in footage if one.timeline == timeline]
        spans = np.array(stretches((one.origin + one.since, one.origin + one.until) for one in own))
        filmed = np.r_[0, np.cumsum(spans[:, 1] - spans[:, 0])].repeat(2)[1:-1]
        times[here] = np.interp(times[here], spans.ravel(), filmed) - filmed[-1]
    return times


def _persistence(top: int, parts: Sequence[Persistence]) -> PersistenceScore | None:
    whole = Persistence(*_joined(parts, "seconds", "listed", "lasted"))
    if not (probes := int(np.isfinite(whole.seconds).sum())):
        return None
    shares = (100 * whole.curve(PERSISTENCE_SECONDS)).tolist()
    curve = dict(zip(PERSISTENCE_SECONDS, shares, strict=True))
    return PersistenceScore(top, probes, curve, 100 * int(whole.lasted.sum()) / probes)


def _summarise(parts: Sequence[Scores]) -> RankingScore:
    first, trapezoid, step = _joined(parts, "first_match", "ap_trapezoid", "ap_step")
    cmc = [100 * float(np.mean(first <= rank)) for rank in range(1, CMC_RANKS + 1)]
    means = 100 * float(trapezoid.mean()), 100 * float(step.mean())
    return RankingScore(len(first), cmc[0], cmc[4], cmc[9], *means, cmc)


def _joined(parts: Sequence[object], *fields: str) -> list[np.ndarray]:
    return [np.concatenate([getattr(part, field) for part in parts]) for field in fields]
