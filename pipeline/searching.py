"""Ranking a site's tracks against a probe."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.camera.crops import decode_crop, encode_crop
from pipeline.site import Site
from pipeline.store import Track, TrackFilter
from pipeline.video import read_image
from reid import Matcher

log = logging.getLogger(__name__)

SHORTLIST = 100  # tracks whose mean vectors are nearest; the ranker then compares their crops


@dataclass(frozen=True)
class Match:
    """A candidate for a person to judge. A smaller distance is more alike."""

    rank: int
    track: Track
    distance: float


def search(
    site: str | os.PathLike[str],
    *,
    track: int | None = None,
    image: np.ndarray | str | os.PathLike[str] | None = None,
    cameras: Sequence[str] = (),
    since: float | None = None,
    until: float | None = None,
    top: int = 10,
) -> list[Match]:
    """The tracks most like another track, or like a crop of one person (RGB array or file).

    `cameras`, `since` and `until` (seconds into each recording) narrow the gallery.
    """
    if (track is None) == (image is None):
        raise ValueError("Search with either a track or an image.")
    if top < 1:
        raise ValueError(f"The number of matches must be at least 1, not {top}.")
    site = Site(site)
    matcher = _current_matcher(site)
    with site.reading() as gallery:
        means = gallery.camera_means()

        def centred_crops(of: Track) -> np.ndarray:
            return means.subtract(gallery.crop_vectors(of.id), of.camera)

        if track is not None:
            probe = centred_crops(gallery.track(track))
        elif image is not None:
            rgb = image if isinstance(image, np.ndarray) else read_image(image)
            probe = means.subtract(matcher.describe([decode_crop(encode_crop(rgb))]))
        ids, distances = [], [np.empty(0)]
        for camera, block, vectors in gallery.track_vectors(TrackFilter(cameras, since, until)):
            ids += block
            distances += [*matcher.compare(probe.mean(0)[None], means.subtract(vectors, camera))]
        nearest = np.argsort(np.concatenate(distances), kind="stable")[: max(SHORTLIST, top + 1)]
        shortlist = [gallery.track(ids[row]) for row in nearest if ids[row] != track]
        if not shortlist:
            return []
        final = matcher.compare_sets([probe], [centred_crops(one) for one in shortlist])[0]
    best = np.argsort(final, kind="stable")[:top]
    return [Match(rank, shortlist[row], float(final[row])) for rank, row in enumerate(best, 1)]


def _current_matcher(site: Site) -> Matcher:
    with site.reading() as gallery:
        made_by = gallery.fingerprint()
    matcher = Matcher.load(site.matcher_file)
    if matcher.fingerprint != made_by:
        log.warning("%s has changed, so the stored crops are described again.", site.matcher_file)
        site.use_matcher(matcher)
    return matcher
