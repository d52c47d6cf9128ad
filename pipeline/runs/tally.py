"""What a run has done so far, and its result."""

import logging
from dataclasses import dataclass, field

from pipeline.runs.planning import Extent
from pipeline.store import GalleryReader
from pipeline.store.streams import StreamState
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CameraResult:
    """One file, or one live camera. `frames` are this run's; `tracks` include a resumed run's."""

    camera: str
    source: str
    frames: int
    tracks: int
    problems: list[str]
    finished: bool = True  # False for a file that a later run must resume


@dataclass(frozen=True)
class RunResult:
    cameras: list[CameraResult]
    frames: int
    seconds: float


@dataclass
class _Row:
    camera: str
    source: str
    finished: bool
    frames: int = 0
    reached: dict[int, int] = field(default_factory=dict)  # the last frame, by recording
    problems: list[str] = field(default_factory=list)


class Tally:
    """Counts frames as they are stored. `total` is None unless every source has a known end."""

    def __init__(self) -> None:
        self._rows: dict[int | str, _Row] = {}
        self.done = 0
        self.total: int | None = 0

    def expect_file(self, key: int, camera: str, source: str, extent: Extent, stored: int) -> None:
        reached = max(extent.before, stored)
        self._rows[key] = _Row(camera, source, False, reached={key: reached})
        known = self.total is not None and extent.last
        self.total = (self.total or 0) + max((extent.last or 0) - reached, 0) if known else None

    def expect_camera(self, camera: str, source: str) -> None:
        self._rows[camera], self.total = _Row(camera, source, True), None

    def count(self, state: StreamState, batch: Batch) -> None:
        key = state.camera if state.live else state.recording
        if key not in self._rows:
            self._rows[key] = _Row(state.camera, f"worker {state.worker}", state.live)
        row = self._rows[key]
        before = row.reached.get(state.recording, state.cut)
        row.reached[state.recording] = max(batch.frame, before)
        row.frames += max(batch.frame - before, 0)
        self.done += max(batch.frame - before, 0)
        if batch.final and not state.live:
            row.finished = not batch.cut_short
            for problem in map(printable, batch.problems):
                row.problems.append(problem)
                log.warning(problem)

    def result(self, gallery: GalleryReader, seconds: float) -> RunResult:
        cameras = []
        for row in self._rows.values():
            tracks = sum(len(gallery.track_ids(recording)) for recording in row.reached)
            cameras.append(
                CameraResult(row.camera, row.source, row.frames, tracks, row.problems, row.finished)
            )
        return RunResult(cameras, self.done, seconds)
