"""Pairs of tracks that look alike and are near in time, so that the cost grows only linearly."""

from collections.abc import Sequence

import numpy as np

from pipeline.store import GalleryReader
from reid import Matcher

BLOCK = 1024  # tracks; each is compared with its own block and the two beside it
OTHER_CAMERAS, OWN_CAMERA = 10, 3  # nearest tracks that each one is paired with

TRACK = np.dtype(
    [("id", "i8"), ("camera", "i8"), ("recording", "i8"), ("start", "f8"), ("end", "f8")]
)
PAIR = np.dtype([("a", "i8"), ("b", "i8"), ("distance", "f4"), ("same_camera", "?")])


def list_tracks(gallery: GalleryReader) -> np.ndarray:
    """The tracks that can be proposed, in order of time."""
    rows = gallery.database.execute(
        "SELECT tracks.id, cameras.id, recording, first_seen, last_seen FROM tracks "
        "JOIN recordings ON recordings.id = recording JOIN cameras ON name = camera "
        "WHERE tracks.crop_count > 0 AND NOT hidden ORDER BY origin + first_seen, tracks.id"
    )
    return np.fromiter(rows, TRACK)


def find_pairs(
    gallery: GalleryReader, matcher: Matcher, tracks: np.ndarray, starts: Sequence[int]
) -> np.ndarray:
    """The pairs of the blocks that begin at `starts`, the nearest first."""
    pairs = np.concatenate(
        [np.empty(0, PAIR), *(_block_pairs(gallery, matcher, tracks, at) for at in starts)]
    )
    return pairs[np.argsort(pairs["distance"], kind="stable")]


def _block_pairs(
    gallery: GalleryReader, matcher: Matcher, tracks: np.ndarray, start: int
) -> np.ndarray:
    around, before = tracks[max(start - BLOCK, 0) : start + 2 * BLOCK], min(start, BLOCK)
    own = around[before : before + BLOCK, None]
    vectors = gallery.centred_vectors(around["id"].tolist())
    distances = matcher.compare(vectors[before : before + BLOCK], vectors)
    same_camera = own["camera"] == around["camera"]
    together = (
        (own["recording"] == around["recording"])
        & (own["start"] <= around["end"])
        & (around["start"] <= own["end"])
    )
    found = []
    for excluded, count in (same_camera, OTHER_CAMERAS), (~same_camera | together, OWN_CAMERA):
        allowed = np.where(excluded, np.inf, distances)
        nearest = np.argpartition(allowed, min(count, len(around) - 1), axis=1)[:, :count]
        rows, places = np.nonzero(np.isfinite(np.take_along_axis(allowed, nearest, axis=1)))
        columns = nearest[rows, places]
        pairs = np.empty(len(rows), PAIR)
        pairs["a"], pairs["b"] = own["id"][rows, 0], around["id"][columns]
        pairs["distance"], pairs["same_camera"] = (
            distances[rows, columns],
            same_camera[rows, columns],
        )
        found.append(pairs)
    return np.concatenate(found)
