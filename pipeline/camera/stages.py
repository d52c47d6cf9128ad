"""One camera's stages, from detected frames to batches of described tracklets."""

from collections.abc import Iterable, Iterator

from detection import Detections
from pipeline.camera.cadence import Cadence
from pipeline.camera.crops import CropPicker, decode_crop
from pipeline.camera.detection_stage import DetectedFrame
from pipeline.messages import Batch, Piece, pack_vector
from pipeline.settings import TrackingSettings
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes, Tracker, TrackletRecorder

BATCHES_PER_SECOND = 1


class CameraStages:
    """Follows the people in one recording. It knows nothing of sockets or of the store."""

    def __init__(
        self,
        matcher: Matcher,
        settings: TrackingSettings,
        first_tracklet: int = 1,
        live: bool = False,
    ) -> None:
        self._matcher = matcher
        self._tracker = Tracker(settings.patience, first_tracklet)
        self._recorder = TrackletRecorder()
        self._crops = CropPicker()
        self._flow_cadence = Cadence(settings.per_second)
        self._batch_cadence = Cadence(BATCHES_PER_SECOND * (1 + live))
        self._number, self._time, self._tracked_until = 0, 0.0, -1.0
        self.tracked = TrackedBoxes.empty()

    def step(self, frame: Frame, detections: Detections | None) -> Batch | None:
        # To the millisecond, so that the container's clock makes no difference to the tracks.
        self._number, self._time = frame.number, round(frame.time, 3)
        frame.time = self._time
        if frame.time > self._tracked_until:
            self._tracked_until = frame.time
            self._track(frame, detections)
        if self._batch_cadence.is_due(frame.time):
            return Batch(self._number, self._time, self._pieces(final=False))
        return None

    def finish(self) -> Batch:
        return Batch(self._number, self._time, self._pieces(final=True), final=True)

    def batches(self, frames: Iterable[DetectedFrame]) -> Iterator[Batch]:
        """A batch for each second of the frames, and a final one that ends every tracklet."""
        yield from filter(None, (self.step(*pair) for pair in frames))
        yield self.finish()

    def _track(self, frame: Frame, detections: Detections | None) -> None:
        if self._flow_cadence.is_due(frame.time) or detections is not None:
            anyone = self._recorder.alive or detections
            tracked = self._tracker.update(frame.time, frame.grey() if anyone else None, detections)
            self.tracked = tracked
            self._recorder.add(frame.number, frame.time, tracked)
            if detections:
                self._crops.consider(frame, tracked)

    def _pieces(self, final: bool) -> list[Piece]:
        taken = self._recorder.take(final)
        pieces = [Piece.pack(piece, self._crops.take(piece.tracklet)) for piece in taken]
        self._crops.keep_only(self._recorder.alive)
        if crops := [crop for piece in pieces for crop in piece.crops]:
            # From the JPEG, as when a site's crops are described again by another matcher.
            vectors = self._matcher.describe([decode_crop(crop.jpeg) for crop in crops])
            for crop, vector in zip(crops, vectors, strict=True):
                crop.vector = pack_vector(vector)
        return pieces
