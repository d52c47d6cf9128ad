"""A part of a file or a folder, reached by seeking."""

import math
from collections.abc import Iterator

from pipeline.video.file import VideoFile
from pipeline.video.folder import FrameFolder
from pipeline.video.frame import Frame
from pipeline.video.source import Source

_ROUNDING = 1e-6  # seconds; a frame on the border of two excerpts belongs to the later


class Excerpt(Source):
    """The frames after `after_frame` whose time is at least `since` and under `until`.

    They keep the numbers and times that they have in the whole.

    Attributes:
        frame_count: An estimate of the last frame's number, or None.
    """

    def __init__(
        self,
        whole: VideoFile | FrameFolder,
        after_frame: int = 0,
        since: float = 0,
        until: float = math.inf,
    ) -> None:
        self._whole, self._after_frame = whole, after_frame
        self._since, self._until = since - _ROUNDING, until - _ROUNDING
        self.fps, self.size, self.problems = whole.fps, whole.size, whole.problems
        last = min(until * whole.fps, whole.frame_count or math.inf)
        self.frame_count = round(last) if math.isfinite(last) else None

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._whole.frames_near(self._after_frame, self._since):
            if frame.time >= self._until:
                return
            if frame.number > self._after_frame and frame.time >= self._since:
                yield frame

    def close(self) -> None:
        self._whole.close()
