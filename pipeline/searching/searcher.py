"""Ranking a site's tracks against a probe."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline import audit
from pipeline.changes import Change, submit
from pipeline.people import calibration
from pipeline.searching.photos import Image, probe_crop
from pipeline.searching.probes import describe_probe, tracks_named
from pipeline.site import Site
from pipeline.store import GalleryReader, GalleryWriter, Time, Track, TrackFilter
from reid import Matcher

if TYPE_CHECKING:
    from pipeline.store.index import TrackIndex

log = logging.getLogger(__name__)

SHORTLIST = 100  # tracks whose mean vectors are nearest; the ranker then compares their crops
AVERSION = 0.5  # how much of a candidate's lead towards a rejected track counts against it


@dataclass(frozen=True)
class Match:
    """A candidate for a person to judge. A smaller distance is more alike.

    Attributes:
        confidence: From 0 to 1: how likely it is that no stranger, among all the tracks that were
            compared, would come as near.
        confident: Whether that is enough for the false-alarm rate asked for.
    """

    rank: int
    track: Track
    distance: float
    confidence: float = 0.0
    confident: bool = False


class Searcher:
    """Searches one site again and again, from any thread, and keeps up with a run that adds to it.

    It holds the index in memory: about 400 bytes a track with the default matcher.
    """

    def __init__(self, site: str | os.PathLike[str]) -> None:
        self.site = Site(site)
        self._lock = threading.Lock()
        self._loaded: tuple[object, str, Matcher, TrackIndex] | None = None

    @property
    def matcher(self) -> Matcher:
        """The site's matcher."""
        with self._snapshot() as (_, matcher, _):
            return matcher

    def search(
        self,
        *,
        track: int | None = None,
        person: int | None = None,
        image: Image | None = None,
        pick: int | None = None,
        cameras: Sequence[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        direction: str | None = None,
        top: int = 10,
        confirmed: Sequence[int] = (),
        rejected: Sequence[int] = (),
        false_alarm_rate: float | None = None,
        account: str | None = None,
    ) -> list[Match]:
        """The tracks most like a track, a person, or someone in an image (RGB array or file).

        Args:
            pick: Which person of a photo, as in `photos.figures`. Needed if there are several.
            cameras, since, until, direction: Narrow the gallery, as in `TrackFilter`.
            confirmed: Tracks of the right person, which join the probe.
            rejected: Tracks of others. Candidates that are more like them than like the probe sink.
                Like the probe's own and the confirmed ones, they are left out of the results.
            false_alarm_rate: The share of searches for someone absent that may have a confident
                match; by default the site's setting.
            account: Who is asking, for the audit log.
        """
        if sum(given is not None for given in (track, person, image)) != 1:
            raise ValueError("Search with either a track, a person or an image.")
        wanted = TrackFilter(cameras, since, until, direction)
        rate = self.site.settings.people.false_alarm_rate
        rate = rate if false_alarm_rate is None else false_alarm_rate
        if not 0 < rate < 1:
            raise ValueError(f"The false-alarm rate must be between 0 and 1, not {rate}.")
        if top < 1:
            raise ValueError(f"The number of matches must be at least 1, not {top}.")
        if both := set(confirmed) & set(rejected):
            raise ValueError(f"Track {min(both)} is both confirmed and rejected. Choose one.")
        crop = None if image is None else probe_crop(image, pick)
        with self._snapshot() as (gallery, matcher, index):
            wanted, own = gallery.checked(wanted), tracks_named(gallery, person, track)
            joining = gallery.centred_sets(
                [one for one in dict.fromkeys(confirmed) if one not in own]
            )
            probe = np.vstack([describe_probe(gallery, matcher, own, crop), *joining])
            others, judged = gallery.centred_sets(rejected), {*own, *confirmed, *rejected}
            index.refresh(gallery)
            count = max(SHORTLIST, top + top // 4) + len(judged)
            nearest, compared = index.nearest(probe.mean(0), count, wanted)
            candidates = [one for one in nearest if one not in judged]
            size = compared - (len(nearest) - len(candidates))
            matches = _rank(gallery, matcher, [probe, *others], candidates, size, rate, top)
        audit.record(
            self.site,
            "search",
            account,
            track=track,
            person=person,
            image=None if image is None else True,
            cameras=wanted.names,
            since=since,
            until=until,
            direction=direction,
            confirmed=list(confirmed),
            rejected=list(rejected),
            found=[match.track.id for match in matches],
        )
        return matches

    def warm_up(self) -> None:
        """Load the index now, so that the first search is as quick as the rest."""
        with self._snapshot() as (gallery, matcher, index):
            index.refresh(gallery)
            calibration(gallery, matcher)
            for track in gallery.tracks(limit=1):
                if gallery.crop_ids(track.id):
                    index.nearest(gallery.centred_vector(track.id), 1)

    @contextmanager
    def _snapshot(self) -> Iterator[tuple[GalleryReader, Matcher, TrackIndex]]:
        """The gallery, the matcher that made its vectors, and the index, for this thread alone."""
        with self._lock:
            while True:
                with self.site.reading() as gallery:
                    fingerprint, matcher, index = self._load()
                    if gallery.fingerprint() == fingerprint:
                        yield gallery, matcher, index
                        return
                log.warning(
                    "%s has changed, so the crops are described again.", self.site.matcher_file
                )
                submit(self.site, _UseMatcherFile())

    def _load(self) -> tuple[str, Matcher, TrackIndex]:
        from pipeline.store.index import TrackIndex  # with Numba, which a hub can do without

        status = self.site.matcher_file.stat()
        version = status.st_ino, status.st_mtime_ns, status.st_size
        if self._loaded is None or self._loaded[0] != version:
            matcher = Matcher.load(self.site.matcher_file)
            self._loaded = version, matcher.fingerprint, matcher, TrackIndex(matcher)
        return self._loaded[1:]


class _UseMatcherFile(Change):
    """A new writer describes the crops again by itself. A running one keeps its matcher."""

    def apply(self, gallery: GalleryWriter, site: Site) -> None:
        if gallery.fingerprint() != Matcher.load(site.matcher_file).fingerprint:
            raise ValueError(f"{site.matcher_file} was replaced during a run. Restart the run.")


def search(site: str | os.PathLike[str], **query: Any) -> list[Match]:
    """One `Searcher.search`. To search again and again, keep a `Searcher`."""
    return Searcher(site).search(**query)


def _rank(
    gallery: GalleryReader,
    matcher: Matcher,
    probe_and_rejected: list[np.ndarray],
    candidates: list[int],
    gallery_size: int,
    false_alarm_rate: float,
    top: int,
) -> list[Match]:
    if not candidates:
        return []
    sets = gallery.centred_sets(candidates)
    distances = _averse(matcher.compare_sets(probe_and_rejected, sets))
    best = np.argsort(distances, kind="stable")[:top]
    # The calibration is of mean vectors, whatever the ranker.
    means = [
        np.array([one.mean(0) for one in side])
        for side in (probe_and_rejected, [sets[row] for row in best])
    ]
    calibrated = calibration(gallery, matcher)
    confidences = calibrated.confidence(_averse(matcher.compare(*means)), gallery_size)
    tracks = gallery.tracks_by_id([candidates[row] for row in best])
    return [
        Match(rank, track, distance, confidence, confidence >= 1 - false_alarm_rate)
        for rank, (track, distance, confidence) in enumerate(
            zip(tracks, distances[best].tolist(), confidences.tolist(), strict=True), 1
        )
    ]


def _averse(distances: np.ndarray) -> np.ndarray:
    """The first row, the probe's, lengthened where a later row, a rejected track's, is shorter."""
    return distances[0] + AVERSION * (distances[0] - distances.min(0))
