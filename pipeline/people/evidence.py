"""Calibrating from the site's own evidence: the distances between its different people."""

import threading
from collections.abc import Hashable

import numpy as np

from pipeline.store import GalleryReader
from pipeline.store.sightings import newest_tracks
from reid import Matcher
from reid.calibration import Calibration
from reid.linking import calibrate

SAMPLE = 512  # the newest tracks
STEP = 64  # a site with more tracks than that is calibrated again only after this many new ones
REMEMBERED = 8

_known: dict[Hashable, Calibration] = {}
_lock = threading.Lock()


def calibration(gallery: GalleryReader, matcher: Matcher) -> Calibration:
    """How near strangers come on this site, by `matcher.compare` of centred mean vectors."""
    rows = newest_tracks(gallery, SAMPLE + STEP)
    if not rows:
        return Calibration()
    if len(rows) == SAMPLE + STEP:
        newest = rows[0][0] // STEP * STEP
        rows = [row for row in rows if row[0] <= newest][:SAMPLE]
    key = gallery.fingerprint(), *(rows[:1] if len(rows) == SAMPLE else rows)
    with _lock:
        if key not in _known:
            if len(_known) == REMEMBERED:
                del _known[next(iter(_known))]
            tracks, people, *_ = zip(*rows, strict=True)
            vectors = gallery.centred_vectors(tracks)
            distances = matcher.compare(vectors, vectors)
            _known[key] = calibrate(distances, np.array(people))
        return _known[key]
