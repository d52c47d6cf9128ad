"""Tracklets: the boxes of each tracked person, handed over a piece at a time."""

from dataclasses import dataclass, field

import numpy as np

from tracking.tracker import TrackedBoxes

# A path has one row for each frame that the tracker saw, with these columns.
FRAME, TIME, BOX, SCORE = 0, 1, slice(2, 6), 6
PATH_COLUMNS = 7


@dataclass(frozen=True)
class TrackletPiece:
    """What one tracklet gained since its last piece. The final piece's path may be empty."""

    tracklet: int
    path: np.ndarray
    ended: bool
    scenery: bool = False  # so far it has neither moved nor stirred, like a poster or a post


@dataclass
class _Unsent:
    rows: list[list[float]] = field(default_factory=list)
    confirmed: bool = False
    scenery: bool = False


class TrackletRecorder:
    """Collects a tracker's output, so that memory stays flat however long someone stays.

    A tracklet that is confirmed gets its earlier boxes too, and one that never is gets dropped.
    Carried boxes count only once a later detection bears them out.
    """

    def __init__(self) -> None:
        self._unsent: dict[int, _Unsent] = {}
        self.alive: set[int] = set()  # the ids in the last frame

    def add(self, frame: int, time: float, tracked: TrackedBoxes) -> None:
        ids = tracked.ids.tolist()
        self.alive = set(ids)
        columns = tracked.boxes, tracked.scores, tracked.confirmed, tracked.scenery
        rows = zip(ids, *(column.tolist() for column in columns), strict=True)
        for tracklet, box, score, confirmed, scenery in rows:
            unsent = self._unsent.setdefault(tracklet, _Unsent())
            unsent.rows.append([frame, time, *box, score])
            unsent.confirmed, unsent.scenery = confirmed, scenery

    def take(self, final: bool = False) -> list[TrackletPiece]:
        """The pieces that are ready. `final` ends every tracklet."""
        pieces = []
        for tracklet, unsent in list(self._unsent.items()):
            ended = final or tracklet not in self.alive
            if ended:
                del self._unsent[tracklet]
            count = max((at + 1 for at, row in enumerate(unsent.rows) if row[SCORE]), default=0)
            if unsent.confirmed and (count or ended):
                path = np.array(unsent.rows[:count]).reshape(-1, PATH_COLUMNS)
                del unsent.rows[:count]
                pieces.append(TrackletPiece(tracklet, path, ended, unsent.scenery))
        return pieces
