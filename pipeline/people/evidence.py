"""Calibrating from the site's own evidence: tracks in view at once are different people."""

import numpy as np

from pipeline.people.places import places, site_transits
from pipeline.settings.people import PeopleSettings
from pipeline.store import GalleryReader
from pipeline.store.sightings import newest_tracks, read_sightings
from reid import Matcher
from reid.calibration import Calibration

SAMPLE = 1024


def calibration(gallery: GalleryReader, matcher: Matcher) -> Calibration:
    """How near strangers come on this site, by `matcher.compare` of centred mean vectors."""
    sightings = read_sightings(gallery, newest_tracks(gallery, SAMPLE))
    if not sightings:
        return Calibration()
    vectors = gallery.centred_vectors([one.track for one in sightings])
    (seen,) = places(gallery, sightings)
    apart = site_transits(gallery, PeopleSettings()).impossible(seen, seen)
    return calibrate(matcher.compare(vectors, vectors), apart)


def calibrate(distances: np.ndarray, apart: np.ndarray) -> Calibration:
    """From the (n, n + m) distances of n tracks to themselves and m others."""
    once = ~np.tri(*distances.shape, dtype=bool)
    return Calibration.fit(distances[once & apart], distances[once & ~apart])
