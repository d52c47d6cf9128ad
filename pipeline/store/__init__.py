"""A site's gallery: tracks, crops and vectors in one SQLite file."""

from pipeline.store.reader import GalleryReader, Track, TrackFilter
from pipeline.store.writer import GalleryWriter

__all__ = ["GalleryReader", "GalleryWriter", "Track", "TrackFilter"]
