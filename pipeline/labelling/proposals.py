"""Which pairs of tracks to ask about next.

The most alike come first, across cameras, since those make the dataset. A pair within one camera
waits until one of its tracks is matched: from then on, the other would be a wrong distractor.
"""

import math
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from pipeline.labelling.candidates import BLOCK, PAIR, TRACK, find_pairs, list_tracks
from pipeline.searching.searcher import Searcher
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


@dataclass(frozen=True, eq=False)
class _Round:
    version: object
    number: int
    tracks: np.ndarray  # of the whole site
    pairs: np.ndarray
    fresh_until: float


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
        self._round = _Round(None, 0, np.empty(0, TRACK), np.empty(0, PAIR), 0)
        self._background = ThreadPoolExecutor(1)
        self._coming: Future[_Round] | None = None

    def propose(
        self, limit: int = 8, skip: Collection[tuple[int, int]] = ()
    ) -> tuple[list[Proposal], LabellingProgress]:
        """Up to `limit` pairs not in `skip`, the most useful first, and the progress."""
        matcher = self._searcher.matcher
        with self._lock, self._searcher.site.reading() as gallery:
            labels = read_labels(gallery, ("user", "truth"))
            self._keep_up(gallery, matcher)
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

    def _keep_up(self, gallery: GalleryReader, matcher: Matcher) -> None:
        """Follow changes to the tracks: at once on a small site, else without holding anyone up."""
        if self._coming and self._coming.done():
            coming, self._coming = self._coming, None
            if coming.result().number == self._round.number:
                self._round = coming.result()
        if self._round.version == _version(gallery):
            return
        if len(self._round.tracks) <= BLOCK:
            self._round = _find_round(gallery, matcher, self._round.number)
        elif not self._coming and time.monotonic() >= self._round.fresh_until:
            self._coming = self._background.submit(self._find_again, matcher, self._round.number)

    def _find_again(self, matcher: Matcher, number: int) -> _Round:
        with self._searcher.site.reading() as gallery:
            return _find_round(gallery, matcher, number)

    def _open_pairs(self, gallery: GalleryReader, matcher: Matcher, labels: Labels) -> np.ndarray:
        """Those of this round, or else of the next round that has any."""
        pairs = _unsettled(self._round.pairs, labels)
        if not len(pairs):
            rounds = max(math.ceil(gallery.track_count() / ROUND), 1)
            for number in np.roll(np.arange(rounds), -self._round.number).tolist():
                if (number, _version(gallery)) != (self._round.number, self._round.version):
                    self._round = _find_round(gallery, matcher, number)
                if len(pairs := _unsettled(self._round.pairs, labels)):
                    break
        return pairs

    def _progress(self, labels: Labels, open_pairs: int) -> LabellingProgress:
        tracks, done = self._round.tracks, (self._round.number + 1) * ROUND
        known = tracks[np.isin(tracks["id"], list(labels.identities))]
        visits = {
            (labels.identities[id], camera) for id, camera in known[["id", "camera"]].tolist()
        }
        cameras = np.unique([identity for identity, _ in visits], return_counts=True)[1]
        later = max(len(tracks) - done, 0) if open_pairs else 0
        same, false = sum(pair.same for pair in labels.pairs), list(labels.false_detections)
        return LabellingProgress(
            tracks=len(tracks) + int(np.isin(false, tracks["id"], invert=True).sum()),
            labelled=len(labels.sources),
            same=same,
            different=len(labels.pairs) - same,
            false_detections=len(false),
            people=int(np.sum(cameras > 1)),
            remaining=open_pairs + later * len(self._round.pairs) // ROUND,
        )


def _version(gallery: GalleryReader) -> object:
    return gallery.database.execute("SELECT fingerprint, revision FROM gallery").fetchone()


def _find_round(gallery: GalleryReader, matcher: Matcher, number: int) -> _Round:
    began, tracks = time.monotonic(), list_tracks(gallery)
    starts = range(number * ROUND, min((number + 1) * ROUND, len(tracks)), BLOCK)
    pairs = find_pairs(gallery, matcher, tracks, starts)
    fresh_until = began + (time.monotonic() - began) / REFRESH_SHARE
    return _Round(_version(gallery), number, tracks, pairs, fresh_until)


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
