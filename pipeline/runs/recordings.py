"""A recording: one source, shown by one named camera."""

import hashlib
import math
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pipeline.video import Source, open_source
from pipeline.video.address import is_live, redact, stream_name
from pipeline.video.excerpt import Excerpt
from pipeline.video.file import VideoFile
from pipeline.video.folder import FrameFolder, frame_files

MAX_NAME_LENGTH = 100
_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f\x7f\ud800-\udfff]')
_SAMPLE, _PLACES = 1 << 20, (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Recording:
    """A source, or a clip of it. A clip's frames keep the whole source's numbers and times.

    Attributes:
        started_at: The Unix time of the whole source's first frame, if it is known.
        offset, duration: The clip, in seconds; a duration of None runs to the end.
        follows: For a clip with no start time, the seconds in its camera's earlier files.
    """

    camera: str
    source: str = field(repr=False)  # an address may hold a password
    fps: float | None = None
    named: bool = True  # False where the camera only took the source's name
    started_at: float | None = None
    offset: float = 0
    duration: float | None = None
    follows: float | None = None

    def __post_init__(self) -> None:
        # Exports are named after cameras.
        name = self.camera
        if not name.strip(". ") or len(name) > MAX_NAME_LENGTH or _NOT_IN_FILE_NAMES.search(name):
            raise ValueError(
                f"{name!r} cannot name a camera. Use up to {MAX_NAME_LENGTH} characters that a "
                "file name could have, as in gate=SOURCE."
            )
        if not (0 <= self.offset < math.inf and (self.duration is None or self.duration > 0)):
            raise ValueError(
                f"A clip cannot start at {self.offset} s and last {self.duration} s. "
                "Give an offset of 0 or more and a positive duration."
            )

    @classmethod
    def parse(cls, given: str | os.PathLike[str], fps: float | None = None) -> Self:
        """Read `gate=PATH`, or a bare path whose stem names the camera."""
        text = os.fspath(given)
        if is_live(text):
            return cls(stream_name(text), text, fps, named=False)
        name, equals, source = text.partition("=")
        if equals and not Path(text).exists() and not _NOT_IN_FILE_NAMES.search(name):
            return cls(name, os.path.expanduser(source), fps)  # noqa: PTH111
        path = Path(os.path.abspath(text))  # noqa: PTH100 (a link keeps its own name)
        stem = path.name if path.is_dir() else path.stem
        return cls(_NOT_IN_FILE_NAMES.sub("_", stem)[:MAX_NAME_LENGTH], text, fps, named=False)

    @property
    def live(self) -> bool:
        return is_live(self.source)

    @property
    def location(self) -> str:
        """The source's full path, or its address without secrets, as text that can be stored."""
        if self.live:
            return redact(self.source)
        return os.fsencode(Path(self.source).resolve()).decode(errors="replace")

    @property
    def is_clip(self) -> bool:
        return self.offset > 0 or self.duration is not None

    def open(self, after_frame: int = 0) -> Source:
        """Its frames, or only those after a frame number, which are reached by seeking."""
        if not (after_frame or self.is_clip):
            return open_source(self.source, self.fps)
        until = self.offset + (self.duration or math.inf)
        return Excerpt(self._open_whole(), after_frame, self.offset, until)

    def start_time(self) -> float | None:
        """`started_at`, or else the start that the source's metadata can be trusted for."""
        if self.started_at is not None or not Path(self.source).is_file():
            return self.started_at
        with self._open_whole() as whole:
            return whole.start_time() if isinstance(whole, VideoFile) else None

    def source_seconds(self) -> float:
        """The length of the whole source."""
        with self._open_whole() as whole:
            return whole.seconds

    def signature(self, length: int | None = None) -> str:
        """Tells this footage from other footage, wherever it is kept, without reading it all.

        It starts with the length, in bytes or frame files. `length` signs only that much.
        """
        path = Path(self.source)
        if path.is_dir():
            files = frame_files(path)[:length]
            samples = [(files[round(place * (len(files) - 1))], 0, _SAMPLE) for place in _PLACES]
            length = len(files)
        else:
            length = min(path.stat().st_size, length or sys.maxsize)
            size = min(_SAMPLE, length)
            samples = [(path, round(place * (length - size)), size) for place in _PLACES]
        digest = hashlib.sha256()
        for file, start, size in samples:
            with file.open("rb") as stream:
                stream.seek(start)
                digest.update(stream.read(size))
        return f"{length}:{digest.hexdigest()}"

    def starts_with(self, signature: str) -> bool:
        """Whether the signed footage is the start of this, as a half-copied file is."""
        return self.signature(int(signature.partition(":")[0])) == signature

    def _open_whole(self) -> VideoFile | FrameFolder:
        whole = open_source(self.source, self.fps)
        if isinstance(whole, VideoFile | FrameFolder):
            return whole
        whole.close()
        raise ValueError(f"Camera {self.camera} is live, so it has no clips. Give a recording.")


def check_names(recordings: Iterable[Recording]) -> None:
    """Refuse two sources under one name by accident: files in two folders often share a stem."""
    seen: dict[str, Recording] = {}
    for recording in recordings:
        other = seen.setdefault(recording.camera.casefold(), recording)
        if other is not recording and (other.live or recording.live) and recording.named:
            raise ValueError(
                f"Camera {recording.camera!r} is live, so it can have only one source. "
                f"Give {redact(recording.source)} another name."
            )
        if other is not recording and not (other.named and recording.named):
            first, second = redact(other.source), redact(recording.source)
            raise ValueError(
                f"{first} and {second} would both be camera {recording.camera!r}. "
                f"Name them, as in gate={first}."
            )
