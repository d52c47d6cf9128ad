"""From a camera's batches to the track of each tracklet."""

import math

from pipeline.settings import TrackingSettings
from pipeline.transport.messages import Batch
from tracking import Associator


def build_associator(settings: TrackingSettings) -> Associator:
    # A tracklet must not be decided while the one it continues could still be carried.
    return Associator(settings.max_gap, delay=max(settings.patience, 0.9) + 0.5)


def associate(associator: Associator, batch: Batch) -> dict[int, int]:
    """Take in a batch, and return the track of each tracklet that can now be decided."""
    for piece in batch.pieces:
        associator.add(*piece.unpack())
    return associator.decide(math.inf if batch.final else batch.time)
