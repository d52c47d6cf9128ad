"""Telling the caller how a long job is going."""

import logging
from collections.abc import Callable, Iterator

from pipeline.video import Frame, Source

log = logging.getLogger(__name__)

type Progress = Callable[[int, int | None], None]
"""Called with the work done so far, and the total if it is known."""


def no_progress(done: int, total: int | None) -> None:
    """The default, for callers who do not watch."""


def watched(source: Source, progress: Progress) -> Iterator[Frame]:
    """The source's frames, with progress along the way and a warning of any damage at the end."""
    for frame in source:
        yield frame
        progress(frame.number, source.frame_count)
    for problem in source.problems:
        log.warning(problem)
