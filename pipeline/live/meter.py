"""Keeping a live camera's health up to date."""

import time
from collections import deque
from dataclasses import dataclass

from msgspec.structs import replace

from pipeline.live.load import LATE
from pipeline.transport.reports import CameraHealth

WINDOW_SECONDS = 5


@dataclass(frozen=True)
class _Reading:
    time: float
    health: CameraHealth


class Meter:
    """Others add to the counts in `health`; `read` works out the rates from them."""

    def __init__(self, camera: str, source: str, timeout: float) -> None:
        self.health = CameraHealth(camera, source=source)
        self._timeout = timeout
        self._changed_at = time.monotonic()
        self._readings = deque([_Reading(self._changed_at, replace(self.health))])

    def processed(self, lag: float) -> None:
        self.health.frames += 1
        self.health.late += lag > LATE
        self.health.lag = max(self.health.lag, lag)

    def read(self) -> CameraHealth:
        now, health = time.monotonic(), replace(self.health)
        self.health.lag = 0.0
        if _arrived(health) > _arrived(self._readings[-1].health):
            self._changed_at = now
        while len(self._readings) > 1 and self._readings[1].time < now - WINDOW_SECONDS:
            self._readings.popleft()
        self._readings.append(_Reading(now, health))
        if health.state == "running" and now - self._changed_at > self._timeout + WINDOW_SECONDS:
            # Its reader should have failed by now, but a webcam's driver can hold it for ever.
            health = replace(health, state="down", error="No picture is coming.")
        if health.state != "running":
            return replace(health, lag=0.0, people=0)
        first, *later = self._readings
        before, seconds = first.health, max(now - first.time, 1)
        shed = (health.dropped, health.skipped_detections)
        return replace(
            health,
            state="overloaded" if shed > (before.dropped, before.skipped_detections) else "running",
            rate=(health.frames - before.frames) / seconds,
            detection_rate=(health.detections - before.detections) / seconds,
            lag=max(reading.health.lag for reading in later),
        )


def _arrived(health: CameraHealth) -> int:
    return health.frames + health.dropped
