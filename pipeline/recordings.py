"""A recording: one source, shown by one named camera."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pipeline.video import Source, open_source
from pipeline.video.folder import frame_files

MAX_NAME_LENGTH = 100
_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f\x7f\ud800-\udfff]')
_SAMPLE, _PLACES = 1 << 20, (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Recording:
    camera: str
    source: str
    fps: float | None = None
    named: bool = True  # False where the camera only took the source's name

    def __post_init__(self) -> None:
        # Exports are named after cameras.
        name = self.camera
        if not name.strip(". ") or len(name) > MAX_NAME_LENGTH or _NOT_IN_FILE_NAMES.search(name):
            raise ValueError(
                f"{name!r} cannot name a camera. Use up to {MAX_NAME_LENGTH} characters that a "
                "file name could have, as in gate=SOURCE."
            )

    @classmethod
    def parse(cls, given: str | os.PathLike[str], fps: float | None = None) -> Self:
        """Read `gate=PATH`, or a bare path whose stem names the camera."""
        text = os.fspath(given)
        name, equals, source = text.partition("=")
        if equals and not Path(text).exists() and not _NOT_IN_FILE_NAMES.search(name):
            return cls(name, os.path.expanduser(source), fps)  # noqa: PTH111
        path = Path(os.path.abspath(text))  # noqa: PTH100 (a link keeps its own name)
        stem = path.name if path.is_dir() else path.stem
        return cls(_NOT_IN_FILE_NAMES.sub("_", stem)[:MAX_NAME_LENGTH], text, fps, named=False)

    @property
    def location(self) -> str:
        """The source's full path, as text that can be stored."""
        return os.fsencode(Path(self.source).resolve()).decode(errors="replace")

    def open(self) -> Source:
        return open_source(self.source, self.fps)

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


def check_names(recordings: Iterable[Recording]) -> None:
    """Refuse two sources under one name by accident: files in two folders often share a stem."""
    seen: dict[str, Recording] = {}
    for recording in recordings:
        other = seen.setdefault(recording.camera.casefold(), recording)
        if other is not recording and not (other.named and recording.named):
            raise ValueError(
                f"{other.source} and {recording.source} would both be camera {recording.camera!r}. "
                f"Name them, as in gate={other.source}."
            )
