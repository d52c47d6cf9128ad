"""MOTChallenge rows in memory: split by frame, and made from tracks."""

from collections.abc import Iterable

import numpy as np

from tracking.paths import fill_path
from tracking.tracklets import BOX, FRAME, SCORE


def rows_by_frame(rows: np.ndarray) -> dict[int, np.ndarray]:
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    frames, starts = np.unique(rows[:, 0], return_index=True)
    return dict(zip(frames.astype(int).tolist(), np.split(rows, starts)[1:], strict=True))


def track_rows(paths: Iterable[tuple[int, np.ndarray]]) -> np.ndarray:
    """A row for every frame of every (track id, path), in order of frame and then of id."""
    rows = [np.empty((0, 7))]
    for track, path in paths:
        filled = fill_path(path)
        ids = np.full(len(filled), track)
        rows.append(np.column_stack([filled[:, FRAME], ids, filled[:, BOX], filled[:, SCORE]]))
    joined = np.concatenate(rows)
    return joined[np.lexsort((joined[:, 1], joined[:, 0]))]
