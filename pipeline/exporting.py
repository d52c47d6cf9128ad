"""A site's tracks as MOTChallenge files."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.mot import write_mot
from pipeline.mot_frames import track_rows
from pipeline.site import Site
from pipeline.store import GalleryReader


def export_mot(site: str | os.PathLike[str], out: str | os.PathLike[str]) -> dict[str, Path]:
    """Write `<camera>.txt` for each camera, with the site's track ids, and return the files."""
    with Site(site).reading() as gallery:
        files = {camera: Path(out, f"{camera}.txt") for camera in gallery.cameras()}
        for camera, file in files.items():
            write_mot(file, camera_rows(gallery, camera))
    return files


def camera_rows(gallery: GalleryReader, camera: str) -> Iterator[np.ndarray]:
    """The rows of each of a camera's recordings, whose frames are numbered on from the last's."""
    frames_before = 0
    for recording, frames in gallery.recordings(camera):
        rows = track_rows((track, gallery.path(track)) for track in gallery.track_ids(recording))
        rows[:, 0] += frames_before
        frames_before += frames
        yield rows
