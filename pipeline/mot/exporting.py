"""A site's tracks as MOTChallenge files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pipeline import audit
from pipeline.mot.frames import track_rows
from pipeline.mot.text import write_mot
from pipeline.people.linker import link_remaining
from pipeline.site import Site
from pipeline.store import GalleryReader
from pipeline.store.footage import track_states
from tracking import tracklets

FRAME, ID, SCORE = 0, 1, 6
ROWS_AT_ONCE = 50_000  # one recording of a live camera can be weeks long


def export_mot(
    site: str | os.PathLike[str],
    out: str | os.PathLike[str],
    ids: str = "track",
    account: str | None = None,
) -> dict[str, Path]:
    """Write `<camera>.txt` for each camera, and return the files.

    `ids` is "track", or "person" for ids that mean one individual in every file.
    """
    if ids not in ("track", "person"):
        raise ValueError(f"The ids cannot be {ids!r}. Choose track or person.")
    if ids == "person":
        link_remaining(site)
    with Site(site).reading() as gallery:
        audit.record(site, "export", account, format="mot", ids=ids, out=Path(out).resolve())
        files = {camera: Path(out, f"{camera}.txt") for camera in gallery.cameras()}
        for camera, file in files.items():
            write_mot(file, camera_rows(gallery, camera, ids))
    return files


def camera_rows(gallery: GalleryReader, camera: str, ids: str = "track") -> Iterator[np.ndarray]:
    """A camera's rows without hidden tracks, in order of frame and some at a time."""
    for recording, added in frames_before(gallery, camera).items():
        paths = (
            (id, gallery.path(track))
            for track, _, _, person, hidden in track_states(gallery, recording)
            if not hidden and (id := person if ids == "person" else track)
        )
        for rows in _in_stretches(paths):
            rows[:, FRAME] += added
            yield _once_a_frame(rows)


def frames_before(gallery: GalleryReader, camera: str) -> dict[int, int]:
    """What to add to each recording's frame numbers, so that a camera's files follow each other.

    Clips of one file keep that file's numbers. The recordings are in the order of their frames.
    """
    rows = gallery.database.execute(
        "SELECT id, min(id) OVER file AS first, max(frames) OVER file FROM recordings "
        "WHERE camera = ? WINDOW file AS (PARTITION BY signature) ORDER BY first, clip_offset",
        (camera,),
    )
    starts, added, total = dict[int, int](), {}, 0
    for recording, file, frames in rows:
        if file not in starts:
            starts[file], total = total, total + frames
        added[recording] = starts[file]
    return added


def _in_stretches(paths: Iterable[tuple[int, np.ndarray]]) -> Iterator[np.ndarray]:
    """`track_rows` of paths in order of arrival, a stretch of whole frames at a time."""
    held, waiting, count = np.empty((0, 7)), list[tuple[int, np.ndarray]](), 0
    for id, path in paths:
        first, last = path[[0, -1], tracklets.FRAME]
        if count > max(ROWS_AT_ONCE, len(held)):  # so a long stay's rows are not copied too often
            rows, waiting, count = np.vstack([held, track_rows(waiting)]), [], 0
            yield rows[rows[:, FRAME] < first]
            held = rows[rows[:, FRAME] >= first]
        waiting.append((id, path))
        count += last - first + 1
    yield np.vstack([held, track_rows(waiting)])


def _once_a_frame(rows: np.ndarray) -> np.ndarray:
    """Where two tracks of a person meet, keep the surer box: scorers refuse an id given twice."""
    rows = rows[np.lexsort((-rows[:, SCORE], rows[:, ID], rows[:, FRAME]))]
    return rows[np.diff(rows[:, [FRAME, ID]], axis=0, prepend=-1).any(axis=1)]
