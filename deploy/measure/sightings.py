"""Timing how long people take to become searchable, from outside the run."""

import time
from datetime import datetime

import numpy as np

from pipeline.searching.searcher import Searcher
from pipeline.site import Site

TARGET_SECONDS = 3.0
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
