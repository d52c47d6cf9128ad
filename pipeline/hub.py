"""The hub: associates the tracklets that cameras send, and stores them."""

import math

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
        self._tracking = settings.tracking
        self._crops_per_track = settings.gallery.crops_per_track
        self._associators: dict[int, Associator] = {}
        self.latest: dict[int, Batch] = {}  # each recording's last stored batch, without pieces

    def store(self, recording: int, batch: Batch) -> None:
        # Put back only once the batch is stored, so that `settle` never meets one that Ctrl-C
        # left ahead of the gallery.
        associator = self._associators.pop(recording, None) or build_associator(self._tracking)
        self._gallery.add(recording, batch, associate(associator, batch), self._crops_per_track)
        self.latest[recording] = replace(batch, pieces=[])
        if not batch.final:
            self._associators[recording] = associator

    def settle(self) -> None:
        """Give a track to every tracklet that is still waiting, as when a run is cut short."""
        for recording, associator in self._associators.items():
            decided = associator.decide(math.inf)
            self._gallery.add(recording, self.latest[recording], decided, self._crops_per_track)
