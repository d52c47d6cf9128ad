"""Follow people through one camera's frames, and rejoin their broken tracklets."""

from tracking.association import Associator
from tracking.paths import fill_path
from tracking.tracker import TrackedBoxes, Tracker
from tracking.tracklets import TrackletPiece, TrackletRecorder

__all__ = [
    "Associator",
    "TrackedBoxes",
    "Tracker",
    "TrackletPiece",
    "TrackletRecorder",
    "fill_path",
]
