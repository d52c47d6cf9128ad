"""Timing how long people take to become searchable, from outside the run."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime

import numpy as np

from detection.boxes import iou
from pipeline.mot.frames import rows_by_frame
from pipeline.searching.searcher import Searcher
from pipeline.site import Site
from tracking.tracklets import BOX, FRAME, TIME

TARGET_SECONDS = 3.0
MIN_IOU = 0.5
ROWS_TO_ALIGN = 200
# A track can stay hidden for a while, so the latest ones are looked at again.
_SEARCHABLE = """
    SELECT tracks.id, origin + first_seen FROM tracks JOIN recordings ON recordings.id = recording
    WHERE tracks.id > (SELECT max(id) FROM tracks) - 300 AND crop_count > 0 AND NOT hidden
"""


class Sightings:
    """Notes when a reader can first see each track with a crop.

    Attributes:
        searchable_at: For each track, that Unix time.
        delays: For each track, the seconds since its first frame arrived at the worker.
    """

    def __init__(self, site: Site) -> None:
        self.searchable_at: dict[int, float] = {}
        self.delays: dict[int, float] = {}
        self._site, self._searcher = site, Searcher(site)
        self._searches: list[tuple[bool, float]] = []
        self._searcher.warm_up()

    def poll(self) -> None:
        with self._site.reading() as gallery:
            rows = gallery.database.execute(_SEARCHABLE).fetchall()
        now = time.time()
        for track, appeared_at in rows:
            self.searchable_at.setdefault(track, now)
            self.delays.setdefault(track, now - appeared_at)

    def try_a_search(self) -> None:
        """Check with a real search that the newest track is among those found."""
        if len(self.delays) < 2:
            return
        *_, probe, newest = self.delays
        with self._site.reading() as gallery:
            track = gallery.track(newest)
        since = datetime.fromtimestamp(track.origin + track.start)
        started = time.perf_counter()
        matches = self._searcher.search(track=probe, cameras=[track.camera], since=since, top=100)
        found = newest in [match.track.id for match in matches]
        self._searches.append((found, time.perf_counter() - started))
        self.poll()

    def figures(self) -> dict:
        if not self._searches:
            return {"tracks": len(self.delays)}
        found, seconds = zip(*self._searches, strict=True)
        return {
            "tracks": len(self.delays),
            **delay_figures("from_track_start", list(self.delays.values())),
            "searches_that_found_the_newest": f"{sum(found)} of {len(found)}",
            "search_median_s": float(np.median(seconds)),
        }


class LoopedTruth:
    """The MOTChallenge rows of a video of `length` frames that was looped.

    Unlike the time from a track's first frame, its delays include the wait for the first detection.
    """

    def __init__(self, rows: np.ndarray, length: int, fps: float) -> None:
        self._by_frame, self._length, self._fps = rows_by_frame(rows), length, fps
        self._first = {int(one): rows[rows[:, 1] == one, 0].min() - 1 for one in set(rows[:, 1])}

    def delays(self, site: Site, searchable_at: Mapping[int, float]) -> list[float]:
        """Seconds for each person in each whole loop; infinite for those who got no track."""
        delays: list[float] = []
        with site.reading() as gallery:
            tracks = gallery.tracks_by_id(list(searchable_at))
            for recording in {track.recording for track in tracks}:
                own = [track for track in tracks if track.recording == recording]
                paths = [gallery.path(track.id) for track in own]
                path = np.concatenate(paths)
                moments = np.repeat([searchable_at[one.id] for one in own], list(map(len, paths)))
                delays += self._delays(path, moments - own[0].origin)
        return delays

    def _delays(self, path: np.ndarray, searchable: np.ndarray) -> list[float]:
        loops, frames = np.divmod(path[:, FRAME].astype(int) + self._shift(path), self._length)
        waits = {(loop, one): np.inf for loop in range(1, loops.max()) for one in self._first}
        for row, person in self._matches(frames, path[:, BOX]):
            if (key := (loops[row], person)) in waits:
                time = path[row, TIME]
                appeared = time - (frames[row] - self._first[person]) / self._fps
                waits[key] = min(waits[key], max(searchable[row], time) - appeared)
        return list(waits.values())

    def _shift(self, path: np.ndarray) -> int:
        """What makes the stream's frame numbers the video's, from 0: it was joined at any point."""
        sample = path[:: max(len(path) // ROWS_TO_ALIGN, 1)]
        overlap = np.zeros(self._length)
        for frame, truth in self._by_frame.items():
            shifts = (frame - 1 - sample[:, FRAME].astype(int)) % self._length
            np.add.at(overlap, shifts, iou(sample[:, BOX], truth[:, 2:6]).max(1))
        return int(overlap.argmax())

    def _matches(self, frames: np.ndarray, boxes: np.ndarray) -> Iterator[tuple[int, int]]:
        for frame, truth in self._by_frame.items():
            rows = np.flatnonzero(frames == frame - 1)
            overlaps = iou(boxes[rows], truth[:, 2:6])
            found = overlaps.max(1) >= MIN_IOU
            people = truth[overlaps.argmax(1), 1].astype(int)
            yield from zip(rows[found].tolist(), people[found].tolist(), strict=True)


def delay_figures(name: str, delays: list[float]) -> dict:
    """Seconds until searchable. An infinite delay counts as a miss, and has no part in the rest."""
    seconds = np.array(delays)
    if not len(found := seconds[np.isfinite(seconds)]):
        return {}
    return {
        f"{name}_within_3_s_percent": 100 * float(np.mean(seconds <= TARGET_SECONDS)),
        f"{name}_median_s": float(np.median(found)),
        f"{name}_99th_percentile_s": float(np.percentile(found, 99)),
        f"{name}_longest_s": float(found.max()),
    }
