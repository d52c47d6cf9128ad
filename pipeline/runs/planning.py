"""From what the user asked for to the recordings of a run, refusing whatever can be, early."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from pipeline.runs.cameras import listed_recordings
from pipeline.runs.clips import with_start_times
from pipeline.runs.recordings import Recording, check_names
from pipeline.settings import Settings

type Sources = Iterable[str | os.PathLike[str] | Recording]
type Start = datetime | Mapping[str, datetime]
"""When every camera's first file began, or some cameras', by name. Local time if naive."""


@dataclass(frozen=True)
class Extent:
    """The frames of a file or clip are those after `before`, up to about `last`."""

    before: int = 0
    last: int | None = None
    pixels: int = 1
    seconds: float | None = None  # of the whole file

    @property
    def cost(self) -> float:
        return ((self.last or self.before + 1000) - self.before) * self.pixels


def plan(sources: Sources, settings: Settings, start: Start | None = None) -> list[Recording]:
    """The given sources, or else those of the settings, each with its start time if it has one."""
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    recordings = [one if isinstance(one, Recording) else Recording.parse(one) for one in given]
    recordings = recordings or listed_recordings(settings)
    check_names(recordings)
    files = [one for one in recordings if not one.live]
    files = with_start_times(_started(files, start) if start else files)
    return files + [one for one in recordings if one.live]


def measure(recording: Recording, settings: Settings) -> Extent:
    """Open a file, or check a camera's address and credentials without connecting."""
    if recording.live:
        from pipeline.live import check_camera

        check_camera(recording, settings)
        return Extent()
    with recording.open() as source:
        before = math.ceil(recording.offset * source.fps - 1e-6)
        last, pixels = source.frame_count, math.prod(source.size)
    return Extent(before, last, pixels, recording.source_seconds())


def _started(files: list[Recording], start: Start) -> list[Recording]:
    """A camera's further files follow its first."""
    cameras = {one.camera.casefold() for one in files}
    named = start if isinstance(start, Mapping) else dict.fromkeys(cameras, start)
    if not cameras:
        raise ValueError("A start time is for files, and there are none. Live cameras need none.")
    if unknown := [name for name in named if name.casefold() not in cameras]:
        raise ValueError(
            f"A start time is given for {unknown[0]!r}, but the cameras with files are "
            f"{', '.join(sorted(cameras))}."
        )
    reached = {name.casefold(): moment.timestamp() for name, moment in named.items()}
    started = []
    for one in files:
        if (began := reached.get(one.camera.casefold())) is not None:
            reached[one.camera.casefold()] += one.source_seconds()
        started.append(one if began is None else replace(one, started_at=began))
    return started
