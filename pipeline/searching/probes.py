"""What a search is for: a track, a person's tracks or a crop, as centred vectors."""

import numpy as np

from pipeline.camera.crops import decode_crop, encode_crop
from pipeline.store import GalleryReader
from pipeline.store.people import tracks_of
from reid import Matcher

PROBE_TRACKS = 32  # of a person's, the latest


def tracks_named(gallery: GalleryReader, person: int | None, track: int | None) -> list[int]:
    """The ids of a person's tracks, or of one track, or none. An unknown id is refused."""
    if person is not None:
        return tracks_of(gallery, person)
    return [] if track is None else [gallery.track(track).id]


def describe_probe(
    gallery: GalleryReader, matcher: Matcher, tracks: list[int], crop: np.ndarray | None
) -> np.ndarray:
    """The (n, d) centred vectors of a crop, or else of the tracks' crops."""
    if crop is not None:  # through JPEG, as the stored crops went
        return gallery.centre_image(matcher.describe([decode_crop(encode_crop(crop))]))
    latest = tracks[-PROBE_TRACKS:]
    return np.vstack(gallery.centred_sets([*filter(gallery.crop_ids, latest)] or latest))
