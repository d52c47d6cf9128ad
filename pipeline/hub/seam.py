"""Joining a resumed pass over a file to what an earlier pass stored.

The worker starts a few seconds before the cut, so its tracker is warm by then, and its tracklets
are recognised by lying on the stored ones: no guess from appearance or motion is needed.
"""

import numpy as np
from msgspec.structs import replace

from detection.boxes import iou
from pipeline.transport.messages import Piece, unpack_path
from tracking.tracklets import BOX, FRAME

OVERLAP_SECONDS = 3.0
SAME_BOX = 0.4  # IoU
LAST_ROWS = 10  # those nearest the cut say who a tracklet is following there


class Seam:
    """`stored` has the recent paths, by tracklet number; those in `continuable` end a track."""

    def __init__(self, cut: int, stored: dict[int, np.ndarray], continuable: set[int]) -> None:
        self._cut, self._stored, self._continuable = cut, stored, continuable
        self._held: dict[int, Piece] = {}

    def crossing(self, piece: Piece) -> Piece | None:
        """All of a new tracklet so far, once it has passed the cut."""
        if earlier := self._held.pop(piece.tracklet, None):
            piece = replace(
                piece, path=earlier.path + piece.path, crops=earlier.crops + piece.crops
            )
        if (unpack_path(piece.path)[:, FRAME] > self._cut).any():
            return piece
        if not piece.ended:
            self._held[piece.tracklet] = piece
        return None

    def recognise(self, path: np.ndarray) -> tuple[int | None, float]:
        """The stored tracklet that a path continues, if any, and the last frame stored of it."""
        overlaps = {number: _overlap(path, stored) for number, stored in self._stored.items()}
        same = [number for number, overlap in overlaps.items() if overlap >= SAME_BOX]
        if free := [number for number in same if number in self._continuable]:
            number = max(free, key=overlaps.__getitem__)
            self._continuable.remove(number)
            return number, float(self._stored[number][-1, FRAME])
        return None, max((float(self._stored[number][-1, FRAME]) for number in same), default=0)


def _overlap(path: np.ndarray, stored: np.ndarray) -> float:
    """The mean IoU over the last frames that both span; the two may have seen different ones."""
    frames = path[:, FRAME]
    shared = path[(frames >= stored[0, FRAME]) & (frames <= stored[-1, FRAME])][-LAST_ROWS:]
    if not len(shared):
        return 0
    sides = [np.interp(shared[:, FRAME], stored[:, FRAME], side) for side in stored[:, BOX].T]
    return float(np.diag(iou(shared[:, BOX], np.column_stack(sides))).mean())
