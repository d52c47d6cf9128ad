"""Watches as they stand: each one's top k, and how long its match has stayed there."""

import os
import time
from dataclasses import dataclass
from typing import Literal

from pipeline.searching.searcher import Match
from pipeline.site import Site
from pipeline.store import GalleryReader
from pipeline.store.people import people_of
from pipeline.store.watches import (
    StoredCandidate,
    StoredWatch,
    alert_count,
    candidates,
    probe_jpeg,
    stored_watch,
    stored_watches,
)
from reid.persistence import rank_persistence


@dataclass(frozen=True)
class Candidate(Match):
    """An entry of a watch's top k. It is `confident` if it has fired the watch."""

    seconds_listed: float = 0


@dataclass(frozen=True)
class Watch:
    """A standing search.

    Attributes:
        person: Of a person's watch, their id now, which a merge changes.
        alerts: How many events it has had.
        persistence: The longest unbroken time, in seconds, for which a match was in the top k; None
            until it has one. A match is a track of the probe's person, by label or by link. An
            image has no person, so there it is a track that fired the watch.
    """

    id: int
    name: str
    kind: Literal["track", "person", "image"]
    track: int | None
    person: int | None
    cameras: list[str]
    top: int
    account: str
    created_at: float
    alerts: int
    persistence: float | None
    shortlist: list[Candidate]


def list_watches(site: str | os.PathLike[str]) -> list[Watch]:
    with Site(site).reading() as gallery:
        return [_read(gallery, stored) for stored in stored_watches(gallery)]


def find_watch(site: str | os.PathLike[str], watch: int) -> Watch:
    with Site(site).reading() as gallery:
        return _read(gallery, stored_watch(gallery, watch))


def watch_picture(site: str | os.PathLike[str], watch: int) -> bytes:
    """A JPEG of whom a watch looks for."""
    with Site(site).reading() as gallery:
        tracks = stored_watch(gallery, watch).tracks
        return gallery.jpeg(gallery.best_crop(tracks[-1])) if tracks else probe_jpeg(gallery, watch)


def _read(gallery: GalleryReader, watch: StoredWatch) -> Watch:
    ranked, now = candidates(gallery, watch), time.time()
    tracks = gallery.tracks_by_id([one.track for one in ranked[: watch.top]])
    shortlist = [
        Candidate(rank, track, one.distance, one.confidence, one.alerts > 0, now - one.arrived_at)
        for rank, (track, one) in enumerate(zip(tracks, ranked, strict=False), 1)
    ]
    people = people_of(gallery, watch.tracks)
    is_of_track = bool(watch.tracks) and watch.person is None
    return Watch(
        id=watch.id,
        name=watch.name,
        kind="track" if is_of_track else "person" if watch.tracks else "image",
        track=watch.tracks[0] if is_of_track else None,
        person=None if watch.person is None else people[watch.tracks[-1]],
        cameras=watch.cameras,
        top=watch.top,
        account=watch.account,
        created_at=watch.created_at,
        alerts=alert_count(gallery, watch.id),
        persistence=_persistence(watch, set(people.values()) - {None}, ranked, now),
        shortlist=shortlist,
    )


def _persistence(
    watch: StoredWatch, watched: set[int | None], ranked: list[StoredCandidate], now: float
) -> float | None:
    """Tracks that were never kept as candidates were never in the top k, so they change nothing."""
    is_match = [one.person in watched if watch.tracks else one.alerts > 0 for one in ranked]
    if not any(is_match):
        return None
    distances, arrivals = zip(*((one.distance, one.arrived_at) for one in ranked), strict=True)
    end = max(now, *arrivals)  # the clock may have been set back
    return float(rank_persistence([distances], [is_match], arrivals, watch.top, end).seconds[0])
