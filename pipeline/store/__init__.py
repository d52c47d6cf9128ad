"""A site's gallery: tracks, crops and vectors in one SQLite file."""

from pipeline.store.arrivals import Stored
from pipeline.store.reader import GalleryReader
from pipeline.store.track import WALL_CLOCK, NotFound, Time, Track, TrackFilter
from pipeline.store.writer import GalleryWriter

__all__ = [
    "WALL_CLOCK",
    "GalleryReader",
    "GalleryWriter",
    "NotFound",
    "Stored",
    "Time",
    "Track",
    "TrackFilter",
]
