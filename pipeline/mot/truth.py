"""MOTChallenge truth for a site's cameras, and whom it says each track followed."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from detection.boxes import iou
from pipeline.mot.exporting import frames_before
from pipeline.mot.frames import rows_by_frame
from pipeline.mot.text import read_mot
from pipeline.store import GalleryReader, TrackFilter
from pipeline.store.footage import Footage, read_footage
from pipeline.store.track import WALL_CLOCK
from tracking.assignment import assign
from tracking.paths import fill_path
from tracking.tracklets import BOX, FRAME, TIME

type Truth = Mapping[str, np.ndarray | str | os.PathLike[str]]
"""Each camera's rows or their file. An id means the same person in all of them."""

MATCH_IOU = 0.5
TOUCH_IOU = 0.2  # a box below this is on nobody, as in Market-1501
HELD_SECONDS, HELD_SHARE = 1.0, 0.25  # either makes more than a brush with someone passing
NOBODY, UNCLEAR = -1, -2


@dataclass(frozen=True, eq=False)
class TrackTruth:
    """What lies under one track.

    Attributes:
        first_frame: In the numbers of the track's own recording.
        under: For each frame from there, a true id, `NOBODY` or `UNCLEAR`.
        person: Whom it matches in over half of its frames.
        held: Everyone whom it matches for a second, or for a quarter of its frames.
    """

    first_frame: int
    under: np.ndarray
    person: int | None
    held: list[int]

    @property
    def is_mixed(self) -> bool:
        return len(self.held) > 1

    @property
    def is_false(self) -> bool:
        return not self.held and bool(np.mean(self.under == NOBODY) > 0.9)

    def at(self, frame: int) -> int:
        """Whom a crop of that frame shows: a true id, `NOBODY` or `UNCLEAR`."""
        under = int(self.under[np.clip(frame - self.first_frame, 0, len(self.under) - 1)])
        if under in self.held:
            return under
        if under < 0 and self.person is not None and not self.is_mixed:
            return self.person  # a loose box is still that person's, and belongs in the data
        return NOBODY if self.is_false and under == NOBODY else UNCLEAR


def parse_truth(given: Iterable[str]) -> dict[str, Path]:
    """Read arguments of the form `CAMERA=FILE`."""
    files: dict[str, Path] = {}
    for text in given:
        camera, _, file = text.partition("=")
        if not (camera and file):
            raise ValueError(f"{text!r} does not name both. Give truth as CAMERA=FILE.")
        if camera.casefold() in map(str.casefold, files):
            raise ValueError(f"Camera {camera} has two truth files. Give it one.")
        files[camera] = Path(file).expanduser()
    return files


def read_truth(gallery: GalleryReader, truth: Truth) -> dict[str, np.ndarray]:
    """Checked rows, by the cameras' stored names. Frames are numbered as by `export_mot`."""
    cameras = gallery.checked(TrackFilter(list(truth))).names
    for camera in cameras:
        _check_numbering(camera, [one for one in read_footage(gallery) if one.camera == camera])
    return {
        camera: _checked(np.asarray(given, float), f"The truth of {camera}")
        if isinstance(given, np.ndarray)
        else _checked(read_mot(given), os.fspath(given))
        for camera, given in zip(cameras, truth.values(), strict=True)
    }


def processed_frames(
    gallery: GalleryReader, camera: str, rows: np.ndarray
) -> tuple[np.ndarray, int]:
    """Those rows that lie in the footage which the site has seen, and that footage's frames."""
    shifts, seen, count = frames_before(gallery, camera), np.zeros(len(rows), bool), 0
    footage = [one for one in read_footage(gallery) if one.camera == camera]
    for one in footage:
        first, frames = _first_frame(gallery, one), rows[:, 0] - shifts[one.id]
        seen |= (first <= frames) & (frames <= one.frames)
        count += one.frames - first + 1
    return rows if all(one.finished and not one.is_clip for one in footage) else rows[seen], count


def match_tracks(gallery: GalleryReader, truth: Mapping[str, np.ndarray]) -> dict[int, TrackTruth]:
    """Lay the rows from `read_truth` under every track of their cameras, hidden ones too."""
    # An id that is ignored wherever it occurs is no person, but a reflection or a vehicle.
    people = {int(id) for rows in truth.values() for id in np.unique(rows[rows[:, 6] != 0, 1])}
    found = {}
    for camera, rows in truth.items():
        true_frames = rows_by_frame(rows)
        for recording, shift in frames_before(gallery, camera).items():
            paths = {
                track: fill_path(gallery.path(track)) for track in gallery.track_ids(recording)
            }
            under = _under(list(paths.values()), true_frames, shift, people)
            for (track, path), ids in zip(paths.items(), under, strict=True):
                found[track] = _summarise(path, ids)
    return found


def _check_numbering(camera: str, footage: list[Footage]) -> None:
    """A file's frames are numbered on from the last of the one before, which a clip never sees."""
    if any(one.is_clip for one in footage) and any(
        one.source != footage[0].source or (one.timeline != WALL_CLOCK and one.origin > 0)
        for one in footage
    ):
        raise ValueError(
            f"Camera {camera} has clips of several files, so one truth file cannot number its "
            "frames. Run those files whole, or one file to a camera."
        )


def _checked(rows: np.ndarray, name: str) -> np.ndarray:
    if rows.ndim != 2 or rows.shape[1] < 7:
        raise ValueError(f"{name} has the shape {rows.shape}. Give (n, 7) rows, as from read_mot.")
    if (rows[:, 1] < 0).any():
        raise ValueError(
            f"{name} has the id {rows[:, 1].min():.0f}, as a file of detections does. "
            "Give the truth, which numbers its people."
        )
    if (rows[:, 0] < 1).any():
        raise ValueError(f"{name} has a frame {rows[:, 0].min():.0f}. Number the frames from 1.")
    pairs, counts = np.unique(rows[rows[:, 6] != 0, :2].astype(int), axis=0, return_counts=True)
    if (counts > 1).any():
        frame, person = pairs[counts.argmax()]
        raise ValueError(f"{name} has id {person} twice in frame {frame}. Remove one of the rows.")
    return rows[:, :7]


def _first_frame(gallery: GalleryReader, footage: Footage) -> int:
    """A clip's first frame, worked out from the nearest frames whose times are known."""
    known = [(0.0, 1.0), (footage.until, footage.frames + 1.0)]
    if footage.since and (tracks := gallery.track_ids(footage.id)):
        known[1] = tuple(gallery.path(tracks[0])[0, [TIME, FRAME]])
    times, frames = zip(*known, strict=True)
    return math.ceil(np.interp(footage.since, times, frames) - 0.1) if footage.since else 1


def _under(
    paths: list[np.ndarray], true_frames: Mapping[int, np.ndarray], shift: int, people: set[int]
) -> list[np.ndarray]:
    if not paths:
        return []
    boxes = np.concatenate(paths)
    under = np.full(len(boxes), NOBODY)
    numbered = np.column_stack([boxes[:, FRAME] + shift, np.arange(len(boxes))]).astype(int)
    for frame, rows in rows_by_frame(numbered).items():
        if (true := true_frames.get(frame)) is not None:
            here = rows[:, 1]
            overlaps = iou(boxes[here, BOX], true[:, 2:6])
            under[here[overlaps.max(axis=1) >= TOUCH_IOU]] = UNCLEAR
            for row, column in assign(overlaps - MATCH_IOU):
                if true[column, 1] in people:
                    under[here[row]] = true[column, 1]
    return np.split(under, np.cumsum([len(path) for path in paths])[:-1])


def _summarise(path: np.ndarray, under: np.ndarray) -> TrackTruth:
    ids, frames = np.unique(under[under >= 0], return_counts=True)
    shares, seconds = frames / len(under), path[-1, TIME] - path[0, TIME]
    held = ids[(shares >= HELD_SHARE) | (shares * seconds >= HELD_SECONDS)].tolist()
    person = next(iter(ids[shares > 0.5].tolist()), None)
    return TrackTruth(int(path[0, FRAME]), under, person, held)
