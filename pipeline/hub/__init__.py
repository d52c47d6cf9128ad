"""The hub: checks the batches that cameras send, associates their tracklets, and stores them."""

from pipeline.hub.hub import Hub
from pipeline.hub.reception import Reception

__all__ = ["Hub", "Reception"]
