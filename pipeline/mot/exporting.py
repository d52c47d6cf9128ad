"""A site's tracks as MOTChallenge files."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline import audit
from pipeline.mot.frames import track_rows
from pipeline.mot.text import write_mot
from pipeline.people.linker import link_remaining
from pipeline.site import Site
from pipeline.store import GalleryReader

FRAME, ID, SCORE = 0, 1, 6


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
    """The rows of each of a camera's recordings, in order of frame, without hidden tracks."""
    for recording, added in frames_before(gallery, camera).items():
        shown = [
            one for one in gallery.tracks_by_id(gallery.track_ids(recording)) if not one.hidden
        ]
        numbers = {one.id: one.person if ids == "person" else one.id for one in shown}
        rows = track_rows((id, gallery.path(track)) for track, id in numbers.items() if id)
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


def _once_a_frame(rows: np.ndarray) -> np.ndarray:
    """Where two tracks of a person meet, keep the surer box: scorers refuse an id given twice."""
    rows = rows[np.lexsort((-rows[:, SCORE], rows[:, ID], rows[:, FRAME]))]
    return rows[np.diff(rows[:, [FRAME, ID]], axis=0, prepend=-1).any(axis=1)]
