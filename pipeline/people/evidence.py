"""Calibrating from the site's own evidence: the distances between its different people."""

import threading
from collections.abc import Hashable

import numpy as np

from pipeline.store import GalleryReader
from pipeline.store.sightings import newest_tracks, read_sightings
from reid import Matcher
from reid.calibration import Calibration
from reid.linking import strangers

SAMPLE = 512  # the newest tracks
STEP = 64  # past `SAMPLE` tracks, a site is calibrated again whenever it has this many more
REMEMBERED = 8

_known: dict[Hashable, Calibration] = {}
_lock = threading.Lock()


def calibration(gallery: GalleryReader, matcher: Matcher) -> Calibration:
    """How near strangers come on this site, by `matcher.compare` of centred mean vectors."""
    tracks = newest_tracks(gallery, SAMPLE + STEP)
    if len(tracks) > SAMPLE:
        tracks = [track for track in tracks if track <= tracks[0] // STEP * STEP]
        state: Hashable = tracks[0]
    else:
        state = tuple(read_sightings(gallery, tracks))
    key = gallery.database.execute("PRAGMA database_list").fetchone(), gallery.fingerprint(), state
    with _lock:
        if key not in _known:
            if len(_known) == REMEMBERED:
                del _known[next(iter(_known))]
            _known[key] = _calibrate(gallery, matcher, tracks[:SAMPLE])
        return _known[key]


def _calibrate(gallery: GalleryReader, matcher: Matcher, tracks: list[int]) -> Calibration:
    if not (sightings := read_sightings(gallery, tracks)):
        return Calibration()
    vectors = gallery.centred_vectors([one.track for one in sightings])
    people = np.array([one.person or -one.track for one in sightings])
    return Calibration.fit(strangers(matcher.compare(vectors, vectors), people))
