"""Writing video that ordinary players can show."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np

from pipeline.video.pixels import Pixels, Size, check_size
from pipeline.video.source import check_fps
from reid.atomic import replacing

_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
_BT601 = 6  # the matrix that OpenCV converts with, as numbered by ITU-T H.273
_LIMITED_RANGE = 1


class VideoWriter:
    """Writes H.264 video. The file appears, whole, when the `with` block ends without an error.

    Args:
        path: Ends in .mp4, .m4v, .mov, .mkv or .avi.
        fps: Frames a second.
        size: Width and height. An odd one grows by a pixel, since players need even ones.
        threads: Encoding threads.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with VideoWriter(Path(folder, "black.mp4"), fps=25, size=(64, 48)) as writer:
    ...         writer.write(np.zeros((48, 64, 3), np.uint8))
    """

    def __init__(
        self, path: str | os.PathLike[str], fps: float, size: Size, threads: int = 1
    ) -> None:
        self.path = Path(path)
        self.fps = check_fps(fps)
        self.size = int(size[0]), int(size[1])
        self.threads = threads
        if self.path.suffix.lower() not in _CONTAINERS:
            raise ValueError(f"Cannot write {path}: end its name in {', '.join(_CONTAINERS)}.")
        if min(self.size) < 1:
            raise ValueError(f"Cannot write {path} at {size}: each side needs at least 1 pixel.")
        check_size(self.size, path)
        self._written = 0

    def __enter__(self) -> Self:
        self._encoding = self._encode()
        self._encoding.__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._encoding.__exit__(kind, error, traceback)

    def write(self, rgb: Pixels) -> None:
        """Append one frame of (height, width, 3) uint8 pixels."""
        width, height = self.size
        if rgb.shape != (height, width, 3) or rgb.dtype != np.uint8:
            raise ValueError(
                f"{self.path} takes {(height, width, 3)} uint8 frames, not {rgb.shape} {rgb.dtype}."
            )
        if width % 2 or height % 2:
            rgb = np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        planes = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.colorspace, frame.color_range = _BT601, _LIMITED_RANGE
        frame.pts = self._written
        self._container.mux(self._stream.encode(frame))
        self._written += 1

    @contextmanager
    def _encode(self) -> Iterator[None]:
        kind = _CONTAINERS[self.path.suffix.lower()]
        index_first = {"movflags": "faststart"} if kind in ("mp4", "mov") else {}
        with (
            replacing(self.path) as draft,
            av.open(draft, "w", kind, container_options=index_first) as self._container,
        ):
            self._stream = self._container.add_stream(
                "libx264",
                rate=Fraction(self.fps).limit_denominator(10_000),
                options={"preset": "ultrafast", "crf": "23", "deblock": "0:0"},
            )
            codec = self._stream.codec_context
            codec.width, codec.height = (side + side % 2 for side in self.size)
            codec.pix_fmt = "yuv420p"
            codec.colorspace, codec.color_range = _BT601, _LIMITED_RANGE
            codec.thread_count = self.threads
            yield
            if not self._written:
                raise ValueError(f"{self.path} was not written: a video needs at least one frame.")
            self._container.mux(self._stream.encode(None))
