"""One camera, from frames to batches of described tracklets."""

from collections.abc import Iterable, Iterator, Sequence

from detection import AcfDetector, Detections, Detector
from pipeline.camera.cadence import Cadence
from pipeline.camera.stages import CameraStages
from pipeline.camera.view import View
from pipeline.messages import Batch
from pipeline.settings import Settings
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes


class Camera:
    """Detects, follows and describes the people in one recording or live connection."""

    def __init__(
        self,
        detector: Detector,
        matcher: Matcher,
        settings: Settings,
        view: View | None = None,
        first_tracklet: int = 1,
        live: bool = False,
    ) -> None:
        self._view = view = view or View()
        if isinstance(detector, AcfDetector):
            detector = AcfDetector(
                detector.model,
                view.min_height or detector.min_height,
                view.max_height or detector.max_height,
            )
        self._detector = detector
        self._stages = CameraStages(matcher, settings.tracking, first_tracklet, live)
        self._wanted = Cadence(settings.detection.per_second)
        self._credit = 1.0
        self.detection_share = 1.0
        self.detections = self.skipped_detections = 0

    @property
    def tracked(self) -> TrackedBoxes:
        return self._stages.tracked

    def step(self, frame: Frame) -> Batch | None:
        return self._stages.step(frame, self._detect(frame))

    def finish(self) -> Batch:
        return self._stages.finish()

    def batches(self, frames: Iterable[Frame], threads: int = 1) -> Iterator[Batch]:
        yield from filter(None, map(self.step, frames))
        yield self.finish()

    def _detect(self, frame: Frame) -> Detections | None:
        if not self._wanted.is_due(frame.time):
            return None
        self._credit += self.detection_share
        if self._credit < 1:
            self.skipped_detections += 1
            return None
        self._credit -= 1
        self.detections += 1
        found = self._detector.detect(frame.rgb())
        return found[self._view.admits(found.boxes, frame.size)]


def step_together(cameras: Sequence[Camera], frames: Sequence[Frame]) -> list[Batch | None]:
    return [camera.step(frame) for camera, frame in zip(cameras, frames, strict=True)]
