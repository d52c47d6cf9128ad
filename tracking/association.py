"""Rejoin the tracklets of one visit into a track, with a bounded delay.

A new tracklet starts a track at once if nobody has gone missing lately. Otherwise it waits `delay`
seconds, to show its direction and appearance. It is then assigned to
the ended tracklet that it most likely continues, if any. Younger tracklets compete in the same
assignment, so an early claim cannot take a predecessor that fits another better.
"""

from dataclasses import dataclass

import numpy as np

from tracking.assignment import assign
from tracking.continuity import APPEARANCE_RANGE, Crowd, Terminus, motion_evidence
from tracking.tracklets import TIME, TrackletPiece

TERMINUS_SECONDS = 1.5
TERMINUS_VECTORS = 6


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
        self._crowd = Crowd()

    def add(self, piece: TrackletPiece, vectors: np.ndarray) -> None:
        """Take in a piece, with the appearance vectors (n, d) of any crops taken during it."""
        known = self._open.get(piece.tracklet)
        if known is None:
            if not len(piece.path):  # the end of one that was erased before a restart
                return
            empty = Terminus(piece.path[:0], [])
            known = self._open[piece.tracklet] = _Tracklet(piece.tracklet, empty, empty)
        if known.track is None:
            path = np.concatenate([known.start.path, piece.path])
            early = path[path[:, TIME] <= path[0, TIME] + TERMINUS_SECONDS]
            start = Terminus(early, [*known.start.vectors, *vectors][:TERMINUS_VECTORS])
            self._crowd.replace(known.start, start)
            known.start = start
        path = np.concatenate([known.end.path, piece.path])
        late = path[path[:, TIME] >= path[-1, TIME] - TERMINUS_SECONDS]
        known.end = Terminus(late, [*known.end.vectors, *vectors][-TERMINUS_VECTORS:])
        known.ended = piece.ended

    def resume(self, piece: TrackletPiece, vectors: np.ndarray, track: int) -> None:
        """Take in the last seconds of a tracklet whose track was decided before a restart."""
        if len(piece.path):
            self.add(piece, vectors)
            self._open[piece.tracklet].track = track

    def decide(self, now: float) -> dict[int, int]:
        """The track of each tracklet that has waited long enough. `math.inf` settles them all."""
        waiting = [tracklet for tracklet in self._open.values() if tracklet.track is None]
        waiting.sort(key=lambda tracklet: tracklet.start.path[0, TIME])
        decided = {}
        for new, possible in zip(
            waiting, self._possible(waiting, [*self._open.values()]), strict=True
        ):
            if not possible.any():
                new.track = decided[new.id] = new.id
        waiting = [tracklet for tracklet in waiting if tracklet.track is None]
        due = [new for new in waiting if now - new.start.path[0, TIME] >= self.delay]
        ended = [tracklet for tracklet in self._open.values() if tracklet.ended]
        if due:
            evidence = self._evidence(waiting, ended)
            predecessors = {row: ended[column] for row, column in assign(evidence)}
            for row, new in enumerate(due):
                old = predecessors.get(row)
                new.track = decided[new.id] = new.id if old is None else self._hand_over(old, new)
        self._forget(now, waiting[len(due) :])
        return decided

    def _possible(self, waiting: list[_Tracklet], others: list[_Tracklet]) -> np.ndarray:
        """Whether each new tracklet began soon after each of the others was last seen."""
        starts = [new.start.path[0, TIME] for new in waiting]
        gaps = np.subtract.outer(starts, [old.end.path[-1, TIME] for old in others])
        return (gaps > 0) & (gaps <= self.max_gap)

    def _evidence(self, waiting: list[_Tracklet], ended: list[_Tracklet]) -> np.ndarray:
        """Log odds that each new tracklet continues each old one, or 0 where it cannot."""
        evidence = np.zeros((len(waiting), len(ended)))
        rows, columns = np.nonzero(self._possible(waiting, ended))
        if len(rows):
            before, after = [ended[at].end for at in columns], [waiting[at].start for at in rows]
            evidence[rows, columns] = motion_evidence(before, after)
            hopeful = evidence[rows, columns] > -APPEARANCE_RANGE[1]
            for row, column in zip(rows[hopeful], columns[hopeful], strict=True):
                old, new = ended[column], waiting[row]
                evidence[row, column] += self._crowd.evidence(old.end, new.start, old.start)
        return evidence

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
