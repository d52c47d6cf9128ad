"""A track as callers see it, and the ways of choosing among tracks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tracking.direction import DIRECTIONS

WALL_CLOCK = 0  # the timeline whose moments are Unix times

type Time = float | datetime
"""Seconds into each recording, or a date and time (local, unless it has a zone)."""


class NotFound(ValueError):
    """The site has nothing under an id."""


@dataclass(frozen=True)
class Track:
    """One visit to one camera. `start` and `end` are seconds into the recording `source`.

    Attributes:
        origin: The moment of the recording's first frame. Moments compare within one `timeline`.
        direction: Of travel, as the camera sees it: left, right, towards, away or still.
        stored_at: The Unix time from which retention counts.
        hidden: Whether it is left out of searches, as scenery or as a false detection.
    """

    id: int
    camera: str
    source: str
    start: float
    end: float
    person: int | None = None
    direction: str = "still"
    recording: int = 0
    timeline: int = -1
    origin: float = 0
    stored_at: float = 0
    hidden: bool = False

    @property
    def started_at(self) -> float | None:
        """The Unix time at which it came into view, if the recording's start is known."""
        return self.origin + self.start if self.timeline == WALL_CLOCK else None


@dataclass(frozen=True)
class TrackFilter:
    """The tracks of those cameras (all, if none) that are in view at some time in the range.

    A date leaves out recordings whose start is unknown. `hidden` takes in hidden tracks too.
    """

    cameras: Sequence[str] = ()
    since: Time | None = None
    until: Time | None = None
    direction: str | None = None
    person: int | None = None
    hidden: bool = False

    def __post_init__(self) -> None:
        if self.direction not in (None, *DIRECTIONS):
            raise ValueError(
                f"{self.direction!r} is not a direction. Choose from {', '.join(DIRECTIONS)}."
            )
        for since, until in (self.seconds, self.moments):
            if not since <= until:
                raise ValueError(
                    f"The range from {self.since} to {self.until} is empty. Swap the two."
                )

    @property
    def names(self) -> list[str]:
        return [self.cameras] if isinstance(self.cameras, str) else list(self.cameras)

    @property
    def seconds(self) -> tuple[float, float]:
        """The range in seconds into a recording, with infinite ends where it is open."""
        return (
            -math.inf if self.since is None or isinstance(self.since, datetime) else self.since,
            math.inf if self.until is None or isinstance(self.until, datetime) else self.until,
        )

    @property
    def moments(self) -> tuple[float, float]:
        """The range in Unix time, likewise."""
        return (
            self.since.timestamp() if isinstance(self.since, datetime) else -math.inf,
            self.until.timestamp() if isinstance(self.until, datetime) else math.inf,
        )

    @property
    def has_seconds(self) -> bool:
        return self.seconds != (-math.inf, math.inf)

    @property
    def has_dates(self) -> bool:
        return self.moments != (-math.inf, math.inf)
