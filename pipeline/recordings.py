"""A recording: one source, shown by one named camera."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pipeline.video import Source, open_source

MAX_NAME_LENGTH = 100
_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f\x7f\ud800-\udfff]')
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class Recording:
    camera: str
    source: str
    fps: float | None = None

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
        return cls(_NOT_IN_FILE_NAMES.sub("_", stem)[:MAX_NAME_LENGTH], text, fps)

    def open(self) -> Source:
        return open_source(self.source, self.fps)

    def signature(self) -> str:
        """Tells this footage from other footage, wherever it is kept, without reading it all."""
        path = Path(self.source)
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) or [path]
        digest = hashlib.sha256(repr([file.stat().st_size for file in files]).encode())
        for file, share in zip(
            (files[0], files[len(files) // 2], files[-1]), (0, 0.5, 1), strict=True
        ):
            with file.open("rb") as stream:
                stream.seek(int(max(file.stat().st_size - _SAMPLE_BYTES, 0) * share))
                digest.update(stream.read(_SAMPLE_BYTES))
        return digest.hexdigest()


def check_names(recordings: Iterable[Recording]) -> None:
    """Refuse two sources under one name: files in different folders often share a stem."""
    seen: dict[str, Recording] = {}
    for recording in recordings:
        other = seen.setdefault(recording.camera.casefold(), recording)
        if other is not recording:
            raise ValueError(
                f"{other.source} and {recording.source} would both be camera {recording.camera!r}. "
                f"Name them, as in gate={other.source}."
            )
