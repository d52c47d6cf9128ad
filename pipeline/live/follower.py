"""One live camera's way from packets to batches, across its connections."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from pipeline.camera.camera import Camera
from pipeline.live import load
from pipeline.live.decoding import LiveDecoder
from pipeline.live.feed import Arrival, Feed
from pipeline.live.meter import Meter
from pipeline.runs.recordings import Recording
from pipeline.settings import CameraSettings
from pipeline.transport.messages import Batch
from pipeline.video import Frame
from pipeline.video.pixels import Size

KEY_FRAME_TIMEOUTS = 6  # cameras that save bandwidth send key frames as rarely as every 30 s
CLOCK_STEP = 2.0  # seconds by which this machine's clock must jump to count as set


class Outlet(Protocol):
    """The way to the hub. Nothing here may block."""

    @property
    def full(self) -> bool:
        """Whether there is no room for more batches, other than final ones."""

    def begin(self, recording: Recording) -> Any:
        """Start a recording, and return the key to send its batches under."""

    def send(self, key: Any, batch: Batch) -> None: ...

    def report(self, payload: bytes) -> None: ...

    def pump(self) -> list[bytes]:
        """Keep messages moving, and return the hub's answers to reports."""


@dataclass
class Stretch:
    """Frames of one connection and one size, which the site stores as a recording."""

    key: Any
    camera: Camera
    started_at: float
    clock_offset: float
    frames_before: int
    seconds_before: float
    latest: Frame


class Follower:
    """`take` decodes and `step` does the rest; in between, cameras can share a detector run."""

    def __init__(
        self,
        recording: Recording,
        settings: CameraSettings,
        feed: Feed,
        outlet: Outlet,
        build_camera: Callable[[str, Size], Camera],
    ) -> None:
        self.meter = Meter(recording.camera, recording.location, settings.timeout)
        self.stretch: Stretch | None = None
        self._recording, self._feed, self._outlet = recording, feed, outlet
        self._patience = KEY_FRAME_TIMEOUTS * settings.timeout
        self._build_camera = build_camera
        self._decoder: LiveDecoder | None = None
        self._arrived: float | None = None  # when the frame that awaits `step` did

    @property
    def ready(self) -> Stretch | None:
        """The stretch, if its latest frame awaits `step`."""
        return None if self._arrived is None else self.stretch

    def take(self, arrival: Arrival) -> None:
        self._feed.taken(arrival)
        decoder = self._decoder = self._decoder or LiveDecoder(arrival, self._recording.fps)
        lost = decoder.lost
        for frame in self._decode(decoder, arrival):
            self.step()
            self._admit(frame, arrival.time)
        self.meter.health.dropped += decoder.lost - lost
        if arrival.time - decoder.pictured_at > self._patience:
            reason = f"Nothing that the camera sent in {self._patience:g} s could be decoded."
            self._feed.give_up(arrival.connection, f"{reason} Set it to H.264, unencrypted.")

    def step(self) -> None:
        if self.stretch is None or self._arrived is None:
            return
        camera, health = self.stretch.camera, self.meter.health
        if batch := camera.step(self.stretch.latest):
            self._outlet.send(self.stretch.key, batch)
        health.detections += camera.detections
        health.skipped_detections += camera.skipped_detections
        camera.detections = camera.skipped_detections = 0
        health.people = int(camera.tracked.confirmed.sum())
        self.meter.processed(time.monotonic() - self._arrived)
        self._arrived = None

    def fail(self, reason: str) -> None:
        self.finish()
        self._decoder = None
        self.meter.health.state, self.meter.health.error = "down", reason

    def finish(self) -> None:
        """End the open tracks."""
        self.step()
        if self.stretch:
            self._outlet.send(self.stretch.key, self.stretch.camera.finish())
        self.stretch = None

    def _decode(self, decoder: LiveDecoder, arrival: Arrival) -> list[Frame]:
        if time.monotonic() - arrival.time > load.STOP_DECODING_FROM:
            decoder.skip(arrival)
            return []
        try:
            return decoder.decode(arrival)
        except ValueError as error:
            self._feed.give_up(arrival.connection, str(error))
            return []

    def _admit(self, frame: Frame, arrived: float) -> None:
        health, waited = self.meter.health, time.monotonic() - arrived
        clock_offset = time.time() - time.monotonic()
        health.reconnects += health.state == "down" and health.last_frame_at is not None
        health.state, health.last_frame_at = "running", arrived + clock_offset
        health.width, health.height = frame.size
        if waited > load.DROP_FROM or self._outlet.full:
            health.dropped += 1
            return
        stretch = self._stretch_for(frame, arrived, clock_offset)
        frame.number -= stretch.frames_before
        frame.time -= stretch.seconds_before
        stretch.latest, self._arrived = frame, arrived
        stretch.camera.detection_share = load.detection_share(waited)

    def _stretch_for(self, frame: Frame, arrived: float, clock_offset: float) -> Stretch:
        old = self.stretch
        clock_was_set = old and abs(clock_offset - old.clock_offset) > CLOCK_STEP
        if old and old.latest.size == frame.size and not clock_was_set:
            return old
        self.finish()
        started_at = arrived + clock_offset
        key = self._outlet.begin(
            replace(self._recording, source=self._recording.location, started_at=started_at)
        )
        camera = self._build_camera(self._recording.camera, frame.size)
        self.stretch = Stretch(
            key, camera, started_at, clock_offset, frame.number - 1, frame.time, frame
        )
        return self.stretch
