"""The search index in memory: every track is compared with the probe, at one byte a number.

The means are subtracted during the comparison, so nothing is packed again when they move.
"""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from pipeline.store.blocks import Block, read_block
from pipeline.store.mean_table import MeanTable
from pipeline.store.reader import GalleryReader
from pipeline.store.track import TrackFilter
from reid import Matcher
from reid.metrics.pairwise import cosine, euclidean
from tracking.direction import DIRECTIONS

MOST_THREADS = 4  # a search leaves the other cores to the cameras


class TrackIndex:
    """Shortlists the tracks whose centred mean vectors are nearest. For one thread at a time."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._revisions: dict[int, int] = {}
        self._blocks: dict[int, Block] = {}
        self._cameras: dict[str, int] = {}
        self._means = MeanTable()

    def refresh(self, gallery: GalleryReader) -> None:
        """Catch up with a gallery, reading only what has changed."""
        run = gallery.database.execute
        revisions = dict(run("SELECT id, revision FROM blocks"))
        self._cameras = dict(run("SELECT name, id FROM cameras"))
        if revisions == self._revisions:
            return
        for key in sorted({key for key, _ in revisions.items() ^ self._revisions.items()}):
            self._blocks.pop(key, None)
            if block := read_block(gallery.database, key):
                self._blocks[key] = block
        if self._blocks:
            fullest = max((block.rows for block in self._blocks.values()), key=len)
            self._means.refresh(gallery.database, step=float(np.median(fullest["scale"])))
        self._revisions = revisions

    def nearest(
        self, probe: np.ndarray, count: int, wanted: TrackFilter | None = None
    ) -> tuple[list[int], int]:
        """The ids of the `count` tracks nearest to a centred vector, and the number compared.

        `wanted` comes from `GalleryReader.checked`; its `person` and `hidden` do not count.
        """
        wanted = wanted or TrackFilter()
        if not self._blocks:
            return [], 0
        if len(probe) != (length := self._means.means.shape[1]):
            raise ValueError(
                f"The site's vectors have {length} numbers and the probe has {len(probe)}. "
                "Describe it with the site's matcher."
            )
        cameras = np.zeros(max(self._cameras.values(), default=0) + 1, bool)
        cameras[[self._cameras[name] for name in wanted.names or self._cameras]] = True
        ranges = np.array([*wanted.seconds, *wanted.moments], float)
        direction = DIRECTIONS.index(wanted.direction) if wanted.direction else -1
        measure = self._measurer(probe.astype(np.float32))

        def shortlist(blocks: list[Block]) -> tuple[np.ndarray, np.ndarray, int]:
            size = sum(len(block.rows) for block in blocks)
            tracks, distances, compared = np.empty(size, np.int64), np.empty(size, np.float32), 0
            for block in blocks:
                chosen = _choose(block.rows, cameras, ranges, direction, tracks[compared:])
                if len(chosen):
                    distances[compared : compared + len(chosen)] = measure(block, chosen)
                    compared += len(chosen)
            return *_least(tracks[:compared], distances[:compared], count), compared

        blocks = list(self._blocks.values())
        # joblib's count knows a container's quota, but importing it would slow a single search.
        threads = min(os.process_cpu_count() or 1, MOST_THREADS, len(blocks))
        with ThreadPoolExecutor(threads) as pool:
            shares = (blocks[first::threads] for first in range(threads))
            found = pool.map(shortlist, shares) if threads > 1 else map(shortlist, shares)
            tracks, distances, compared = zip(*found, strict=True)
        nearest, _ = _least(np.concatenate(tracks), np.concatenate(distances), count)
        return nearest.tolist(), sum(compared)

    def _measurer(self, probe: np.ndarray) -> Callable[[Block, np.ndarray], np.ndarray]:
        """Something that orders a block's chosen rows as the matcher would."""
        means, places = self._means.means, self._means.places
        # Most metrics are Euclidean or cosine in their own space. A few vectors show which.
        sample = np.random.default_rng(0).normal(size=(4, len(probe)))
        distances = self._matcher.compare(sample[:1], sample[1:])
        for known in (euclidean, cosine):
            if np.allclose(distances, known(sample[:1], sample[1:])):
                by_angle = known is cosine
                return lambda block, chosen: _scan(*block, chosen, means, places, probe, by_angle)

        def measure(block: Block, chosen: np.ndarray) -> np.ndarray:
            rows = block.rows[chosen]
            vectors = block.centres[rows["centre"]] - means[places[rows["period"]]]
            vectors += rows["scale"][:, None] * block.codes[chosen]
            return self._matcher.compare(probe[None], vectors)[0]

        return measure


def _least(tracks: np.ndarray, distances: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` nearest, in order. A tie goes to the lower id, whichever thread found it."""
    if len(tracks) > count:
        near = np.flatnonzero(distances <= np.partition(distances, count)[count])
        tracks, distances = tracks[near], distances[near]
    order = np.lexsort((tracks, distances))[:count]
    return tracks[order], distances[order]


@njit(cache=True, nogil=True)
def _choose(
    rows: np.ndarray, cameras: np.ndarray, ranges: np.ndarray, direction: int, tracks: np.ndarray
) -> np.ndarray:
    """The numbers of the rows that pass a filter. Their ids are written to `tracks`."""
    since, until, since_moment, until_moment = ranges[0], ranges[1], ranges[2], ranges[3]
    undated = since_moment == -math.inf and until_moment == math.inf
    chosen, count = np.empty(len(rows), np.int32), 0
    for number in range(len(rows)):
        row = rows[number]
        began, ended = row.origin + row.start, row.origin + row.end
        chosen[count], tracks[count] = number, row.track
        count += (
            cameras[row.camera]
            & ((direction < 0) | (row.direction == direction))
            & ((row.end >= since) & (row.start <= until))
            & (undated | ((ended >= since_moment) & (began <= until_moment)))
        )
    return chosen[:count]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _scan(
    rows: np.ndarray,
    centres: np.ndarray,
    codes: np.ndarray,
    chosen: np.ndarray,
    means: np.ndarray,
    places: np.ndarray,
    probe: np.ndarray,
    by_angle: bool,
) -> np.ndarray:
    """Numbers that order the chosen rows by angle to the probe, or by distance from it."""
    result = np.empty(len(chosen), np.float32)
    offset, period = np.empty_like(probe), -1
    for place in range(len(chosen)):
        row, code = rows[chosen[place]], codes[chosen[place]]
        if row.period != period:
            period = row.period
            centre, mean = centres[row.centre], means[places[period]]
            for axis in range(len(probe)):
                offset[axis] = centre[axis] - mean[axis]
        scale, product, squared = row.scale, np.float32(0), np.float32(0)
        for axis in range(len(probe)):
            value = offset[axis] + scale * np.float32(code[axis])
            product += value * probe[axis]
            squared += value * value
        if by_angle:
            result[place] = -product / math.sqrt(squared) if squared else 0
        else:
            result[place] = squared - 2 * product
    return result
