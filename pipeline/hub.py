"""The hub: associates the tracklets that cameras send, and stores them."""

import math
from collections import defaultdict

from msgspec.structs import replace

from pipeline.messages import Batch
from pipeline.settings import Settings, TrackingSettings
from pipeline.store import GalleryWriter
from tracking import Associator


def build_associator(settings: TrackingSettings) -> Associator:
    # A tracklet must not be decided while the one it continues could still be carried.
    return Associator(settings.max_gap, delay=max(2, settings.patience + 1))


def associate(associator: Associator, batch: Batch) -> dict[int, int]:
    """Take in a batch, and return the track of each tracklet that can now be decided."""
    for piece in batch.pieces:
        associator.add(*piece.unpack())
    return associator.decide(math.inf if batch.final else batch.time)


class Hub:
    def __init__(self, gallery: GalleryWriter, settings: Settings) -> None:
        self._gallery = gallery
        self._crops_per_track = settings.gallery.crops_per_track
        self._associators: dict[int, Associator] = defaultdict(
            lambda: build_associator(settings.tracking)
        )
        self.latest: dict[int, Batch] = {}

    def store(self, recording: int, batch: Batch) -> None:
        decided = associate(self._associators[recording], batch)
        self._gallery.add(recording, batch, decided, self._crops_per_track)
        self.latest[recording] = replace(batch, pieces=[])
        if batch.final:
            del self._associators[recording]

    def settle(self) -> None:
        """Give a track to every tracklet that is still waiting, as when a run is cut short."""
        for recording, associator in self._associators.items():
            if recording in self.latest:
                decided = associator.decide(math.inf)
                self._gallery.add(recording, self.latest[recording], decided, self._crops_per_track)
