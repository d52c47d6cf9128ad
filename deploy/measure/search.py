"""Searching a large site: `python -m deploy.measure.search DIR [--tracks N]`.

The site is made if DIR does not exist. Recall is the share of the exact ten nearest tracks, found
by comparing every stored vector, that a search returns.
"""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import typer

from deploy.measure.large_site import make_large_site
from deploy.terminal import say
from pipeline.searching.searcher import Searcher
from pipeline.site import Site
from pipeline.store import GalleryWriter
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector

PROBES, TOP, TRACKS_AT_ONCE = 30, 10, 20_000


def main(folder: Path, tracks: int = 1_000_000) -> None:
    """Time loading the index, searches, and storing a batch."""
    site = Site(folder) if folder.exists() else make_large_site(folder, tracks)
    with site.reading() as gallery:
        count, last = gallery.track_count(), gallery.tracks(limit=1, newest_first=True)[0]
    probes = np.random.default_rng(0).integers(1, count, PROBES).tolist()
    _report("Tracks", f"{count:,}")

    searcher, memory = Searcher(site), psutil.Process().memory_info().rss
    _report("Loading the index", _timed([searcher.warm_up]))
    _report("Its memory", f"{(psutil.Process().memory_info().rss - memory) / 1e6:.0f} MB")
    yesterday = datetime.fromtimestamp(last.origin + last.start) - timedelta(1)
    filters: dict[str, dict[str, Any]] = {
        "no filter": {},
        "one camera": {"cameras": [last.camera]},
        "the last day": {"since": yesterday},
        "one direction": {"direction": "right"},
        "two confirmed, two rejected": {"confirmed": [1, 2], "rejected": [5, 9]},
    }
    for name, wanted in filters.items():
        works = [partial(searcher.search, track=one, **wanted) for one in probes]
        _report(f"Search, {name}", _timed(works))

    with site.writing() as gallery:
        stores, searches = [], []
        key = gallery.begin_connection(last.camera, "made up", time.time(), f"{time.time()}")
        for second, probe in enumerate(probes):
            stores.append(_seconds(partial(_store_batch, gallery, key, second, probe)))
            searches.append(_seconds(partial(searcher.search, track=probe)))
        gallery.delete_tracks(gallery.track_ids(key))
    _report("Storing a batch of five people", _summary(stores))
    _report("Search, after each batch", _summary(searches))

    _report(f"Recall of the nearest {TOP}", f"{_recall(searcher, probes):.3f}")


def _recall(searcher: Searcher, probes: list[int]) -> float:
    distances, ids = [], list[int]()
    with searcher.site.reading() as gallery:
        vectors = gallery.centred_vectors(probes)
        while page := gallery.tracks(limit=TRACKS_AT_ONCE, after=ids[-1] if ids else 0):
            ids += [track.id for track in page]
            every = gallery.centred_vectors(ids[-len(page) :])
            distances.append(searcher.matcher.compare(vectors, every))
    found = 0
    for probe, row in zip(probes, np.hstack(distances), strict=True):
        exact = {ids[column] for column in np.argpartition(row, TOP + 1)[: TOP + 1]} - {probe}
        found += len(exact & {match.track.id for match in searcher.search(track=probe, top=TOP)})
    return found / (TOP * len(probes))


def _store_batch(gallery: GalleryWriter, recording: int, second: int, like: int) -> None:
    """A second in which five people each give a crop. They stay for ten seconds."""
    jpeg, vector = gallery.jpeg(gallery.best_crop(like)), pack_vector(gallery.crop_vectors(like)[0])
    frames = 15 * second + np.arange(15)
    path = pack_path(
        np.array([[frame + 1, frame / 15, frame, 100, 50, 130, 1] for frame in frames])
    )
    numbers = range(5 * (second // 10), 5 * (second // 10 + 1))
    crops = [Crop(int(frames[0]) + 1, second, 1, jpeg, vector)]
    batch = Batch(
        int(frames[-1]) + 1, second + 1, [Piece(one, path, False, crops) for one in numbers]
    )
    gallery.add(recording, batch, {one: one for one in numbers}, max_crops=8)


def _report(what: str, figure: str) -> None:
    say(f"{what:<38}{figure}")


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _timed(works: Sequence[Callable[[], object]]) -> str:
    return _summary([_seconds(work) for work in works])


def _summary(seconds: list[float]) -> str:
    worst = f" (median; at worst {1000 * max(seconds):.0f})" if len(seconds) > 1 else ""
    return f"{1000 * np.median(seconds):.0f} ms{worst}"


if __name__ == "__main__":
    typer.run(main)
