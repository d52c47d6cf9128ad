"""Which pairs of tracks to ask about next.

The most alike come first, across cameras, since those make the dataset. A pair within one camera
waits until one of its tracks is matched: from then on, the other would be a wrong distractor.
"""

import math
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pipeline.labelling.candidates import BLOCK, PAIR, TRACK, find_pairs, list_tracks
from pipeline.searching import Searcher
from pipeline.store import GalleryReader, Track
from pipeline.store.labels import Labels, read_labels
from reid import Matcher

ROUND = 12 * BLOCK  # tracks whose pairs are held at once; the next follow when these are answered
REFRESH_SHARE = 0.05  # of the time, at most, goes on keeping up with a large site that is growing


@dataclass(frozen=True)
class Proposal:
    a: Track
    b: Track
    distance: float

    @property
    def joinable(self) -> bool:
        """Whether they could be two pieces of one visit."""
        a, b = self.a, self.b
        return a.recording == b.recording and max(a.start, b.start) > min(a.end, b.end)


@dataclass(frozen=True)
class LabellingProgress:
    """Counts of tracks and of answers.

    Attributes:
        people: Those who are labelled as seen by two cameras or more.
        remaining: An estimate of the open proposals, which is 0 only when there are none.
    """

    tracks: int
    labelled: int
    same: int
    different: int
    false_detections: int
    people: int
    remaining: int


class Proposer:
    """Proposes the pairs that the labels leave open. Keep one for a site; any thread may call it.

    Example::

        proposer = Proposer(Searcher("site"))
        (pair,), progress = proposer.propose(1)
        label_pair("site", pair.a.id, pair.b.id, same=True)
    """

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._lock = threading.Lock()
        self._tracks, self._pairs = np.empty(0, TRACK), np.empty(0, PAIR)
        self._round, self._version, self._fresh_until = 0, None, 0.0

    def propose(
        self, limit: int = 8, skip: Collection[tuple[int, int]] = ()
    ) -> tuple[list[Proposal], LabellingProgress]:
        """Up to `limit` pairs not in `skip`, the most useful first, and the progress."""
        matcher = self._searcher.matcher
        with self._lock, self._searcher.site.reading() as gallery:
            labels = read_labels(gallery, ("user", "truth"))
            if time.monotonic() >= self._fresh_until:
                self._refresh(gallery, matcher)
            pairs = self._open_pairs(gallery, matcher, labels)
            passed = {frozenset(labels.groups.leader(track) for track in pair) for pair in skip}
            proposals: list[Proposal] = []
            for a, b, distance, _ in map(np.void.item, pairs):
                if len(proposals) >= limit:
                    break
                groups = frozenset(map(labels.groups.leader, (a, b)))
                if groups not in passed and _both_exist(gallery, a, b):
                    proposals.append(Proposal(gallery.track(a), gallery.track(b), distance))
            return proposals, self._progress(labels, len(pairs))

    def _refresh(self, gallery: GalleryReader, matcher: Matcher) -> bool:
        """Find the pairs again if the tracks have changed, and say whether they had."""
        version = gallery.database.execute("SELECT fingerprint, revision FROM gallery").fetchone()
        if version == self._version:
            return False
        self._version = version
        self._load(gallery, matcher, self._round)
        return True

    def _load(self, gallery: GalleryReader, matcher: Matcher, round_number: int) -> None:
        began = time.monotonic()
        self._tracks, self._round = list_tracks(gallery), round_number
        first = round_number * ROUND
        starts = range(first, min(first + ROUND, len(self._tracks)), BLOCK)
        self._pairs = find_pairs(gallery, matcher, self._tracks, starts)
        if len(self._tracks) > BLOCK:
            self._fresh_until = began + (time.monotonic() - began) / REFRESH_SHARE

    def _open_pairs(self, gallery: GalleryReader, matcher: Matcher, labels: Labels) -> np.ndarray:
        """Those of this round, or else of the next round that has any."""
        pairs = _unsettled(self._pairs, labels)
        if not len(pairs) and self._refresh(gallery, matcher):
            pairs = _unsettled(self._pairs, labels)
        rounds = math.ceil(len(self._tracks) / ROUND)
        for _ in range(rounds if rounds > 1 or self._round else 0):
            if len(pairs):
                break
            self._load(gallery, matcher, (self._round + 1) % rounds)
            pairs = _unsettled(self._pairs, labels)
        return pairs

    def _progress(self, labels: Labels, open_pairs: int) -> LabellingProgress:
        known = self._tracks[np.isin(self._tracks["id"], list(labels.identities))]
        visits = {
            (labels.identities[id], camera) for id, camera in known[["id", "camera"]].tolist()
        }
        cameras = np.unique([identity for identity, _ in visits], return_counts=True)[1]
        later = max(len(self._tracks) - (self._round + 1) * ROUND, 0) if open_pairs else 0
        same, false = sum(pair.same for pair in labels.pairs), list(labels.false_detections)
        return LabellingProgress(
            tracks=len(self._tracks) + int(np.isin(false, self._tracks["id"], invert=True).sum()),
            labelled=len(labels.sources),
            same=same,
            different=len(labels.pairs) - same,
            false_detections=len(false),
            people=int(np.sum(cameras > 1)),
            remaining=open_pairs + later * len(self._pairs) // ROUND,
        )


def _unsettled(pairs: np.ndarray, labels: Labels) -> np.ndarray:
    """The best pair between each two groups of tracks that the labels neither join nor part."""
    ends = np.stack([pairs["a"], pairs["b"]])
    labelled = np.array(sorted(labels.identities), int)
    leaders = np.array([labels.groups.leader(track) for track in labelled.tolist()], int)
    known, false = np.isin(ends, labelled), np.isin(ends, list(labels.false_detections))
    ends[known] = leaders[np.searchsorted(labelled, ends[known])]
    keys = ends.min(axis=0) << 32 | ends.max(axis=0)
    usable = np.flatnonzero(~false.any(axis=0))
    best = usable[np.sort(np.unique(keys[usable], return_index=True)[1])]
    doubtful = best[known[:, best].all(axis=0)]
    settled = [at for at in doubtful if labels.same(*ends[:, at].tolist()) is not None]
    best = best[~np.isin(best, settled)]
    matched = np.isin(ends[:, best], leaders[leaders != labelled]).any(axis=0)
    return pairs[best[np.argsort(pairs["same_camera"][best] & ~matched, kind="stable")]]


def _both_exist(gallery: GalleryReader, a: int, b: int) -> bool:
    """On a large site the pairs can be older than a join or an erasure."""
    query = "SELECT count(*) FROM tracks WHERE id IN (?, ?) AND NOT hidden"
    return gallery.database.execute(query, (a, b)).fetchone()[0] == 2
