"""Rejoin the tracklets of one visit into a track, with a bounded delay.

A new tracklet waits `delay` seconds, to show its direction and appearance. It is then assigned to
the ended tracklet that it most likely continues, if any. Younger tracklets compete in the same
assignment, so an early claim cannot take a predecessor that fits another better.
"""

from dataclasses import dataclass

import numpy as np

from tracking.assignment import assign
from tracking.continuity import AppearanceScale, Terminus, motion_evidence
from tracking.tracklets import TIME, TrackletPiece

TERMINUS_SECONDS = 1.5
TERMINUS_VECTORS = 5


@dataclass
class _Tracklet:
    id: int
    start: Terminus
    end: Terminus
    ended: bool = False
    track: int | None = None


class Associator:
    """Decides which track each of one camera's tracklets belongs to.

    A track is named by its first tracklet. `max_gap` is the longest absence, in seconds, that a
    track survives: raising it rejoins more, and joins more strangers.
    """

    def __init__(self, max_gap: float = 5.0, delay: float = 2.0) -> None:
        self.max_gap = max_gap
        self.delay = delay
        self._open: dict[int, _Tracklet] = {}
        self._appearance = AppearanceScale()
        self._turn = 0

    def add(self, piece: TrackletPiece, vectors: np.ndarray) -> None:
        """Take in a piece, with the appearance vectors (n, d) of any crops taken during it."""
        known = self._open.get(piece.tracklet)
        if known is None:
            empty = Terminus(piece.path[:0], [])
            known = self._open[piece.tracklet] = _Tracklet(piece.tracklet, empty, empty)
        self._appearance.observe(known.end.vectors, list(vectors), same=True)
        if other := self._in_view_with(known, piece):
            self._appearance.observe(other.end.vectors, list(vectors), same=False)
        if known.track is None:
            path = np.concatenate([known.start.path, piece.path])
            early = path[path[:, TIME] <= path[0, TIME] + TERMINUS_SECONDS]
            known.start = Terminus(early, [*known.start.vectors, *vectors][:TERMINUS_VECTORS])
        path = np.concatenate([known.end.path, piece.path])
        late = path[path[:, TIME] >= path[-1, TIME] - TERMINUS_SECONDS]
        known.end = Terminus(late, [*known.end.vectors, *vectors][-TERMINUS_VECTORS:])
        known.ended = piece.ended

    def decide(self, now: float) -> dict[int, int]:
        """The track of each tracklet that has waited long enough. `math.inf` settles them all."""
        waiting = [tracklet for tracklet in self._open.values() if tracklet.track is None]
        waiting.sort(key=lambda tracklet: tracklet.start.path[0, TIME])
        due = [new for new in waiting if now - new.start.path[0, TIME] >= self.delay]
        ended = [tracklet for tracklet in self._open.values() if tracklet.ended]
        decided = {}
        if due:
            evidence = np.array([[self._evidence(old, new) for old in ended] for new in waiting])
            predecessors = {row: ended[column] for row, column in assign(evidence)}
            for row, new in enumerate(due):
                old = predecessors.get(row)
                new.track = decided[new.id] = new.id if old is None else self._hand_over(old, new)
        self._forget(now, waiting[len(due) :])
        return decided

    def _in_view_with(self, known: _Tracklet, piece: TrackletPiece) -> _Tracklet | None:
        """A tracklet that must be someone else, since it was seen at the same time."""
        began = (known.start.path if len(known.start.path) else piece.path)[0, TIME]
        others = [
            other
            for other in self._open.values()
            if other is not known and not other.ended and other.end.path[-1, TIME] >= began
        ]
        self._turn += 1
        return others[self._turn % len(others)] if others else None

    def _evidence(self, old: _Tracklet, new: _Tracklet) -> float:
        """Log odds that the new tracklet continues the old one."""
        if not 0 < new.start.path[0, TIME] - old.end.path[-1, TIME] <= self.max_gap:
            return 0
        appearance = self._appearance.evidence(old.end.vectors, new.start.vectors)
        return motion_evidence(old.end.path, new.start.path) + appearance

    def _hand_over(self, old: _Tracklet, new: _Tracklet) -> int:
        del self._open[old.id]
        new.end = Terminus(new.end.path, [*old.end.vectors, *new.end.vectors][-TERMINUS_VECTORS:])
        return old.id if old.track is None else old.track

    def _forget(self, now: float, waiting: list[_Tracklet]) -> None:
        # A tracklet arrives only once it is confirmed, which can be a while after it began.
        earliest = min([now - self.delay, *(new.start.path[0, TIME] for new in waiting)])
        for old in list(self._open.values()):
            if old.ended and old.end.path[-1, TIME] + self.max_gap < earliest:
                del self._open[old.id]
