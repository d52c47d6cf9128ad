"""The stages after detection: track, pick crops, describe."""

from collections.abc import Callable

import numpy as np

from detection import Detections
from pipeline.camera.cadence import Cadence
from pipeline.camera.colours import colour_vectors
from pipeline.camera.crops import CropPicker, decode_crop
from pipeline.settings import TrackingSettings
from pipeline.transport.messages import Batch, Piece, pack_vector
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes, Tracker, TrackletRecorder
from tracking.tracker import WEAK

type Finder = Callable[[Frame, np.ndarray], Detections]
"""Gives a frame's detections. It is told the boxes (n, 4) where people are expected."""


class CameraStages:
    """Follows the people in one recording. It knows nothing of sockets or of the store."""

    def __init__(
        self, matcher: Matcher, settings: TrackingSettings, batches_per_second: float = 1
    ) -> None:
        self._matcher = matcher
        self._tracker = Tracker(settings.patience)
        self._recorder = TrackletRecorder()
        self._crops = CropPicker()
        self._flow_cadence = Cadence(settings.per_second)
        self._batch_cadence = Cadence(batches_per_second)
        self._number, self._time, self._tracked_until = 0, 0.0, -1.0
        self.tracked = TrackedBoxes.empty()

    def step(self, frame: Frame, find: Finder | None, flow: bool = True) -> Batch | None:
        """Take in a frame, and return a batch if one is due.

        Without `find`, boxes are carried by optical flow, and without `flow` either, left alone.
        """
        # To the millisecond, so that the container's clock makes no difference to the tracks.
        self._number, self._time = frame.number, round(frame.time, 3)
        frame.time = self._time
        if frame.time > self._tracked_until:
            self._tracked_until = frame.time
            if (self._flow_cadence.is_due(frame.time) and flow and self._recorder.alive) or find:
                self._track(frame, find)
        if self._batch_cadence.is_due(frame.time):
            return Batch(self._number, self._time, self._pieces(final=False))
        return None

    def finish(self) -> Batch:
        """The last batch, which ends every tracklet."""
        return Batch(self._number, self._time, self._pieces(final=True), final=True)

    def _track(self, frame: Frame, find: Finder | None) -> None:
        if self._recorder.alive:
            expected = self._tracker.carry(frame.time, frame.grey())
            found = find(frame, expected) if find else None
        else:  # most frames of most cameras, which need no pixels unless someone is found
            found = find(frame, self.tracked.boxes) if find else None
            if not found:
                return
            self._tracker.carry(frame.time, frame.grey())
        found = found and found[found.scores >= WEAK]
        looks = colour_vectors(frame.rgb(), found.boxes.astype(float)) if found else None
        self.tracked = self._tracker.correct(found, looks)
        self._recorder.add(frame.number, frame.time, self.tracked)
        if found:
            self._crops.consider(frame, self.tracked)

    def _pieces(self, final: bool) -> list[Piece]:
        taken = self._recorder.take(final)
        pieces = [Piece.pack(one, self._crops.take(one.tracklet, one.ended)) for one in taken]
        self._crops.keep_only(self._recorder.alive)
        if crops := [crop for piece in pieces for crop in piece.crops]:
            # From the JPEG, as when a site's crops are described again by another matcher.
            vectors = self._matcher.describe([decode_crop(crop.jpeg) for crop in crops])
            for crop, vector in zip(crops, vectors, strict=True):
                crop.vector = pack_vector(vector)
        return pieces
