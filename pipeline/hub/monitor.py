"""The hub's view of its cameras, from the workers' reports and the batches it stores."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

from msgspec import msgpack
from msgspec.structs import replace

from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.transport.messages import Batch
from pipeline.transport.reports import COUNTERS, CameraHealth, Report, Snapshot

log = logging.getLogger(__name__)

SILENT_AFTER = 10.0  # seconds without a report
START_UP_SECONDS = 30.0  # more, before a worker's first
WATCHED_FOR = 3.0  # seconds after the last request for a preview
OVERLOAD_WARNING_EVERY = 600.0


@dataclass
class _Known:
    health: CameraHealth
    heard_at: float
    worker: str | None = None
    earlier: CameraHealth | None = None  # the counts of the workers before this one
    snapshot: Snapshot | None = None
    asked_at: float = -math.inf
    warned_at: float = -math.inf


class Monitor:
    """Keeps each camera's health, and logs when one goes down or comes back.

    As a context manager, it serves Prometheus metrics if `[metrics]` gives a port.
    """

    def __init__(self, settings: Settings, recordings: Iterable[Recording] = ()) -> None:
        self._settings = settings
        expected_by = time.monotonic() + START_UP_SECONDS
        self._known = {
            one.camera: _Known(
                CameraHealth(one.camera, live=one.live, source=one.location), expected_by
            )
            for one in recordings
        }
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if port := self._settings.metrics.port:
            from pipeline.health.prometheus import serving_metrics

            host = self._settings.metrics.host
            self._stack.enter_context(serving_metrics(self.health, host, port))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def receive(
        self, payload: bytes, may_report: Callable[[str], bool] = lambda camera: True
    ) -> bytes:
        """Take in a worker's report, and return the answer to it. A bad one raises ValueError."""
        report = msgpack.decode(payload, type=Report)
        names = {health.camera for health in report.cameras}
        if foreign := [name for name in names if not may_report(name)]:
            raise ValueError(f"A worker reported on {foreign[0]!r}, which is not its camera.")
        for health in report.cameras:
            self._update(health, report.worker)
        watched = [name for name in names if _since(self._known[name].asked_at) < WATCHED_FOR]
        for snapshot in report.snapshots:
            if snapshot.camera in watched:
                self._known[snapshot.camera].snapshot = snapshot
        return msgpack.encode(watched)

    def stored(self, camera: str, batch: Batch) -> None:
        """Note a stored batch, which is all that is heard of a camera that reads files."""
        known = self._known.setdefault(camera, _Known(CameraHealth(camera, live=False), 0))
        if not known.health.live:
            known.health = replace(
                known.health,
                state="finished" if batch.final else "running",
                frames=batch.frame,
                people=sum(not piece.ended for piece in batch.pieces),
                last_frame_at=time.time(),
            )

    def health(self) -> list[CameraHealth]:
        """Every camera's health, by name. Any thread may ask."""
        return [_current(known) for _, known in sorted(self._known.copy().items())]

    def answer(self, question: bytes) -> bytes:
        """For `control.ask`: a camera's name gets its snapshot, and None the health."""
        if (camera := msgpack.decode(question, type=str | None)) is None:
            return msgpack.encode(self.health())
        if (known := self._known.get(camera)) is None:
            return msgpack.encode(None)
        if _since(known.asked_at) > WATCHED_FOR or _current(known).state in ("down", "silent"):
            known.snapshot = None
        known.asked_at = time.monotonic()
        return msgpack.encode(known.snapshot)

    def _update(self, reported: CameraHealth, worker: str) -> None:
        known = self._known.setdefault(reported.camera, _Known(CameraHealth(reported.camera), 0))
        before = known.health
        if known.worker not in (None, worker):
            known.earlier = replace(before, restarts=before.restarts + 1)
        earlier = known.earlier or CameraHealth(reported.camera)
        totals = {name: getattr(earlier, name) + getattr(reported, name) for name in COUNTERS}
        known.health = replace(reported, restarts=earlier.restarts, **totals)
        known.worker, known.heard_at = worker, time.monotonic()
        _log_change(known, before)


def _since(moment: float) -> float:
    return time.monotonic() - moment


def _current(known: _Known) -> CameraHealth:
    if known.health.live and _since(known.heard_at) > SILENT_AFTER:
        error = f"Its worker has not reported for {_since(known.heard_at):.0f} s."
        idle = {"rate": 0.0, "detection_rate": 0.0, "lag": 0.0, "people": 0}
        return replace(known.health, state="silent", error=error, **idle)
    return known.health


def _log_change(known: _Known, before: CameraHealth) -> None:
    now = known.health
    if now.state == "down":
        if (before.state, before.error) != (now.state, now.error):
            log.warning(f"Camera {now.camera} ({now.source}) is down. {now.error} Retrying.")
    elif before.state == "down" and now.state != "connecting":
        log.warning(f"Camera {now.camera} is up.")
    if now.dropped > before.dropped and _since(known.warned_at) > OVERLOAD_WARNING_EVERY:
        known.warned_at = time.monotonic()
        log.warning(
            f"Camera {now.camera} is dropping frames ({now.dropped} so far). If that goes on, and "
            "the hub is in reach, raise its min_height or run fewer cameras on its machine."
        )
