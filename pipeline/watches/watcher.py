"""The hub's stage that ranks arriving tracks against every watch."""

import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pipeline import people
from pipeline.camera.crops import decode_crop
from pipeline.settings import Settings
from pipeline.store import GalleryWriter, Stored
from pipeline.store.reader import as_list
from pipeline.store.schema import IN_LIST
from pipeline.store.watches import StoredWatch, distance_at_rank, probe_jpeg, stored_watches
from pipeline.watches.events import Event, latest_event, read_events
from reid import Matcher
from reid.calibration import Calibration

RESERVE = 50  # ranks kept below the top k, which move up when a listed track worsens or goes
STRANGERS = 10  # confidence is the chance that none of this many strangers comes as near
FEWEST_TRACKS = 5  # fewer lie opposite each other once centred, so that anyone else seems near
RECENTRE_EVERY = 20  # updates; the cameras' means move slowly


class _Score(NamedTuple):
    track: int
    distance: float
    confidence: float


class Watcher:
    """All its results are in the gallery, so a rollback or a restart repeats and loses none."""

    def __init__(self, matcher: Matcher, settings: Settings) -> None:
        self._matcher, self._fingerprint = matcher, matcher.fingerprint
        self._false_alarm_rate = settings.watches.false_alarm_rate
        self._described: dict[int, np.ndarray] = {}
        self._probes: dict[int, np.ndarray] = {}
        self._updates = 0

    def update(self, gallery: GalleryWriter, stored: Stored) -> list[Event]:
        """Rank the tracks that a batch changed, inside its transaction; return the new events."""
        news = {*stored.changed, *stored.ended}
        watches = stored_watches(gallery) if news else []
        if not watches:
            return []
        self._refresh_probes(gallery, watches, news)
        watches = [watch for watch in watches if watch.id in self._probes]
        cameras = _comparable(gallery, news)
        if not (watches and cameras):
            return []
        calibration, latest = people.calibration(gallery, self._matcher), latest_event(gallery)
        can_fire = gallery.track_count() >= FEWEST_TRACKS
        threshold = calibration.threshold(self._false_alarm_rate, 1) if can_fire else -np.inf
        all_scores = self._score(gallery, calibration, watches, list(cameras))
        for watch, scores in zip(watches, all_scores, strict=True):
            if watch.fingerprint != self._fingerprint:
                self._score_again(gallery, calibration, watch)
            chosen = {camera.casefold() for camera in watch.cameras}
            wanted = [
                score
                for score in scores
                if score.track not in watch.tracks
                and (not chosen or cameras[score.track].casefold() in chosen)
            ]
            _record(gallery, watch, wanted, threshold)
        return read_events(gallery, after=latest)

    def _score(
        self,
        gallery: GalleryWriter,
        calibration: Calibration,
        watches: list[StoredWatch],
        tracks: list[int],
    ) -> list[list[_Score]]:
        probes = np.array([self._probes[watch.id] for watch in watches])
        distances = self._matcher.compare(probes, gallery.centred_vectors(tracks))
        confidences = calibration.confidence(distances, STRANGERS)
        rows = zip(distances.tolist(), confidences.tolist(), strict=True)
        return [list(map(_Score, tracks, *row, strict=True)) for row in rows]

    def _refresh_probes(
        self, gallery: GalleryWriter, watches: list[StoredWatch], changed: set[int]
    ) -> None:
        self._updates += 1
        known = self._probes if self._updates % RECENTRE_EVERY else {}
        self._probes = {}
        self._described = {
            watch.id: self._describe(gallery, watch) for watch in watches if not watch.tracks
        }
        for watch in watches:
            if watch.id in known and changed.isdisjoint(watch.tracks):
                self._probes[watch.id] = known[watch.id]
            elif not watch.tracks:
                self._probes[watch.id] = gallery.centre_image(self._described[watch.id])[0]
            elif pictured := [*filter(gallery.crop_ids, watch.tracks)]:
                self._probes[watch.id] = np.vstack(gallery.centred_sets(pictured)).mean(axis=0)

    def _describe(self, gallery: GalleryWriter, watch: StoredWatch) -> np.ndarray:
        if watch.id in self._described:
            return self._described[watch.id]
        return self._matcher.describe([decode_crop(probe_jpeg(gallery, watch.id))])

    def _score_again(
        self, gallery: GalleryWriter, calibration: Calibration, watch: StoredWatch
    ) -> None:
        """Distances from another matcher cannot be ranked with this one's. Nothing fires."""
        run = gallery.database.execute
        listed = run("SELECT track FROM watch_candidates WHERE watch = ?", (watch.id,)).fetchall()
        if tracks := [track for (track,) in listed if gallery.crop_ids(track)]:
            _record(gallery, watch, self._score(gallery, calibration, [watch], tracks)[0], -np.inf)
        run("UPDATE watches SET fingerprint = ? WHERE id = ?", (self._fingerprint, watch.id))


def _comparable(gallery: GalleryWriter, tracks: Iterable[int]) -> dict[int, str]:
    """The camera of each of those tracks that has crops and is not hidden."""
    rows = gallery.database.execute(
        "SELECT tracks.id, camera FROM tracks JOIN recordings ON recordings.id = recording "
        f"WHERE tracks.id {IN_LIST} AND crop_count > 0 AND NOT hidden",
        (as_list(tracks),),
    )
    return dict(rows)


def _record(
    gallery: GalleryWriter, watch: StoredWatch, scores: list[_Score], threshold: float
) -> None:
    """Keep the tracks that reach the top or its reserve, and an alert for each first match."""
    run, now = gallery.database.execute, time.time()
    cut_off = max(distance_at_rank(gallery, watch.id, watch.top + RESERVE), threshold)
    for track, distance, confidence in scores:
        row = watch.id, track, distance, confidence, now
        listed = run(
            "UPDATE watch_candidates SET (distance, confidence) = (?, ?) "
            "WHERE watch = ? AND track = ?",
            (distance, confidence, watch.id, track),
        ).rowcount
        if not listed and distance <= cut_off:
            run("INSERT INTO watch_candidates VALUES (?, ?, ?, ?, ?)", row)
        # Looking first, since an ignored insert would use up an id.
        fired = "SELECT 1 FROM alerts WHERE watch = ? AND track = ?"
        if distance <= threshold and not run(fired, (watch.id, track)).fetchone():
            run("INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?)", row)
