"""Timing how long people take to become searchable, from their first true box."""

from collections.abc import Iterator, Mapping

import numpy as np

from detection.boxes import iou
from pipeline.mot.frames import rows_by_frame
from pipeline.site import Site
from tracking.tracklets import BOX, FRAME, TIME

MIN_IOU = 0.5
ROWS_TO_ALIGN = 200


class LoopedTruth:
    """The MOTChallenge rows of a video of `length` frames that was looped.

    Unlike the time from a track's first frame, its delays include the wait for the first detection.
    """

    def __init__(self, rows: np.ndarray, length: int, fps: float) -> None:
        self._by_frame, self._length, self._fps = rows_by_frame(rows), length, fps
        self._first = {int(one): rows[rows[:, 1] == one, 0].min() - 1 for one in set(rows[:, 1])}

    def delays(self, site: Site, searchable_at: Mapping[int, float]) -> list[float]:
        """Seconds for each person in each whole loop; infinite for those who got no track."""
        delays: list[float] = []
        with site.reading() as gallery:
            tracks = gallery.tracks_by_id(list(searchable_at))
            for recording in {track.recording for track in tracks}:
                own = [track for track in tracks if track.recording == recording]
                paths = [gallery.path(track.id) for track in own]
                path = np.concatenate(paths)
                moments = np.repeat([searchable_at[one.id] for one in own], list(map(len, paths)))
                delays += self._delays(path, moments - own[0].origin)
        return delays

    def _delays(self, path: np.ndarray, searchable: np.ndarray) -> list[float]:
        loops, frames = np.divmod(path[:, FRAME].astype(int) + self._shift(path), self._length)
        waits = {(loop, one): np.inf for loop in range(1, loops.max()) for one in self._first}
        for row, person in self._matches(frames, path[:, BOX]):
            if (key := (loops[row], person)) in waits:
                time = path[row, TIME]
                appeared = time - (frames[row] - self._first[person]) / self._fps
                waits[key] = min(waits[key], max(searchable[row], time) - appeared)
        return list(waits.values())

    def _shift(self, path: np.ndarray) -> int:
        """What makes the stream's frame numbers the video's, from 0: it was joined at any point."""
        sample = path[:: max(len(path) // ROWS_TO_ALIGN, 1)]
        overlap = np.zeros(self._length)
        for frame, truth in self._by_frame.items():
            shifts = (frame - 1 - sample[:, FRAME].astype(int)) % self._length
            np.add.at(overlap, shifts, iou(sample[:, BOX], truth[:, 2:6]).max(1))
        return int(overlap.argmax())

    def _matches(self, frames: np.ndarray, boxes: np.ndarray) -> Iterator[tuple[int, int]]:
        for frame, truth in self._by_frame.items():
            rows = np.flatnonzero(frames == frame - 1)
            overlaps = iou(boxes[rows], truth[:, 2:6])
            found = overlaps.max(1) >= MIN_IOU
            people = truth[overlaps.argmax(1), 1].astype(int)
            yield from zip(rows[found].tolist(), people[found].tolist(), strict=True)
