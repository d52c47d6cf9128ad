"""Telling the hub how the cameras are, with pictures of those that someone is looking at."""

import math
import secrets
import time
from collections.abc import Mapping

import cv2
import numpy as np
from msgspec import msgpack

from pipeline.live.follower import Follower, Outlet, Stretch
from pipeline.runs.cameras import view_of
from pipeline.settings import Settings
from pipeline.transport.reports import Report, Snapshot

REPORT_EVERY = 0.5  # seconds
ANSWER_LASTS = 2.0
SNAPSHOT_SIDE = 640
JPEG_QUALITY = 75
REGION_COLOUR, MASK_COLOUR = (255, 255, 255), (70, 70, 230)  # BGR


class Reporter:
    def __init__(
        self, followers: Mapping[str, Follower], settings: Settings, outlet: Outlet
    ) -> None:
        self._followers, self._settings, self._outlet = followers, settings, outlet
        self._worker = secrets.token_hex(8)
        self._watched: list[str] = []
        self._reported_at = self._answered_at = -math.inf

    def attend(self) -> None:
        """Hear the hub's answers, and report if it is time to."""
        now = time.monotonic()
        for answer in self._outlet.pump():
            self._watched, self._answered_at = msgpack.decode(answer, type=list[str]), now
        if now - self._answered_at > ANSWER_LASTS:
            self._watched = []
        if now - self._reported_at >= REPORT_EVERY:
            self.report()

    def report(self) -> None:
        self._reported_at = time.monotonic()
        cameras = [follower.meter.read() for follower in self._followers.values()]
        snapshots = [
            self._snapshot(name, follower.stretch)
            for name, follower in self._followers.items()
            if name in self._watched and follower.stretch
        ]
        self._outlet.report(msgpack.encode(Report(self._worker, cameras, snapshots)))

    def _snapshot(self, name: str, stretch: Stretch) -> Snapshot:
        frame, tracked = stretch.latest, stretch.camera.tracked
        scale = min(SNAPSHOT_SIDE / max(frame.size), 1)
        size = math.ceil(frame.size[0] * scale), math.ceil(frame.size[1] * scale)
        bgr = cv2.cvtColor(frame.rgb(size), cv2.COLOR_RGB2BGR)
        view = view_of(self._settings, name, size)
        regions = [view.region] if view.region else []
        for polygons, colour in (regions, REGION_COLOUR), (view.masks, MASK_COLOUR):
            cv2.polylines(bgr, [np.array(one, np.int32) for one in polygons], True, colour)
        jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        ids = tracked.ids[tracked.confirmed].tolist()
        boxes = (tracked.boxes[tracked.confirmed] * scale).round().astype(int).tolist()
        return Snapshot(name, stretch.started_at, jpeg, dict(zip(ids, boxes, strict=True)))
