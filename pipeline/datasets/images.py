"""The table of images that an export holds: under a hundred bytes each, and no pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from pipeline.datasets.identities import FALSE, LEFT_OUT, SOURCES, UNLABELLED, Identities
from pipeline.mot.exporting import frames_before
from pipeline.mot.truth import match_tracks
from pipeline.store import GalleryReader
from pipeline.store.footage import Footage, crop_places, read_footage, track_states
from tracking.tracklets import BOX, FRAME

KINDS = ("paired", "unpaired", "unlabelled", "false")
PAIRED, UNPAIRED, NO_LABEL, FALSE_DETECTION = range(len(KINDS))
_SAME_MOMENT = 0.01  # seconds; clips that overlap by less only touch

IMAGE = np.dtype(
    [
        ("crop", "i8"),
        ("track", "i8"),
        ("tracklet", "i8"),
        ("footage", "i4"),  # a position in `Images.footage`
        ("camera", "i4"),  # a position in `Images.cameras`
        ("clip", "i4"),  # from 1
        ("frame", "i8"),
        ("time", "f8"),
        ("quality", "f4"),
        ("box", "f4", 4),
        ("identity", "i8"),
        ("source", "i1"),
        ("kind", "i1"),
    ]
)


@dataclass(frozen=True, eq=False)
class Images:
    """`rows` are in order of time, and their identities count from 0 by first appearance.

    A false or unlabelled track has an identity of its own. A person is paired if two cameras saw
    them. `left_out` counts the crops of which the truth cannot say whom they show.
    """

    rows: np.ndarray
    cameras: list[str]
    footage: list[Footage]
    left_out: int


def list_images(
    gallery: GalleryReader, cameras: Sequence[str], truth: Mapping[str, np.ndarray], guess: bool
) -> Images:
    """Label the crops of some cameras. `guess` lets the model fill in what labels leave open."""
    footage = [one for one in read_footage(gallery) if one.camera in cameras]
    linked = {
        track: None if hidden else person or -track
        for one in (footage if guess else [])
        for track, _, _, person, hidden in track_states(gallery, one.id)
    }
    identities = Identities(gallery, match_tracks(gallery, truth), linked)
    rows = np.fromiter(_rows(gallery, list(cameras), footage, identities), IMAGE)
    kept = rows[rows["identity"] != LEFT_OUT]
    _classify(kept)
    return Images(kept, list(cameras), footage, len(rows) - len(kept))


def _rows(
    gallery: GalleryReader, cameras: list[str], footage: list[Footage], identities: Identities
) -> Iterator[tuple]:
    shifts = {id: shift for name in cameras for id, shift in frames_before(gallery, name).items()}
    for place, (one, clip) in enumerate(zip(footage, _clip_numbers(footage), strict=True)):
        where = place, cameras.index(one.camera), clip
        for track, *_ in track_states(gallery, one.id):
            path = gallery.path(track)
            for crop, tracklet, frame, time, quality in crop_places(gallery, track):
                box = path[np.abs(path[:, FRAME] - frame).argmin(), BOX]
                identity, source = identities.of_crop(track, frame)
                seen = frame + shifts[one.id], time, quality, box
                yield crop, track, tracklet, *where, *seen, identity, SOURCES.index(source), 0


def _clip_numbers(footage: list[Footage]) -> Iterator[int]:
    """Recordings that overlap in time are one clip."""
    numbers, clip, timeline, reached = count(1), 0, None, 0.0
    for one in footage:
        if one.timeline != timeline or one.origin + one.since > reached - _SAME_MOMENT:
            clip, timeline, reached = next(numbers), one.timeline, one.origin + one.until
        reached = max(reached, one.origin + one.until)
        yield clip


def _classify(rows: np.ndarray) -> None:
    given = rows["identity"]
    keys = np.where(given >= 0, given, -rows["track"])
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    identities = np.argsort(np.argsort(first))[inverse]
    cameras_of = np.bincount(np.unique(np.c_[identities, rows["camera"]], axis=0)[:, 0])
    rows["kind"] = np.select(
        [given == FALSE, given == UNLABELLED, cameras_of[identities] > 1],
        [FALSE_DETECTION, NO_LABEL, PAIRED],
        UNPAIRED,
    )
    rows["identity"] = identities
