"""A worker's live cameras, served in the order in which their packets arrived."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty

from pipeline.camera.camera import Camera
from pipeline.camera.together import detect_together
from pipeline.camera.warming import warm_up
from pipeline.live.feed import Arrival, Feed, Inbox
from pipeline.live.follower import Follower, Outlet
from pipeline.live.reporter import Reporter
from pipeline.runs.cameras import view_of
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.video.connection import check_source
from pipeline.video.pixels import Size
from reid import Matcher

ATTEND_EVERY = 0.05  # seconds
HANG_UP_SECONDS = 1.0


def check_camera(recording: Recording, settings: Settings) -> None:
    """Raise ValueError or OSError if a live camera could never connect, as without its password."""
    try:
        check_source(recording.source, settings.camera(recording.camera))
    except (ValueError, OSError) as error:
        raise type(error)(f"Camera {recording.camera}: {error}") from None


def run_cameras(
    cameras: Sequence[Recording],
    matcher: Matcher,
    settings: Settings,
    outlet: Outlet,
    stop: threading.Event,
) -> None:
    """Follow live cameras until `stop` is set, then end their tracks. Only this thread sends."""
    detector = settings.detection.build_detector()
    warm_up(detector, matcher, settings)

    def build_camera(name: str, size: Size) -> Camera:
        return Camera(detector, matcher, settings, view_of(settings, name, size), live=True)

    inbox, hang_up = Inbox(), threading.Event()
    feeds, followers = [], {}
    for recording in cameras:
        own = settings.camera(recording.camera)
        feeds.append(feed := Feed(recording, own, inbox, hang_up))
        followers[recording.camera] = Follower(recording, own, feed, outlet, build_camera)
    reporter = Reporter(followers, settings, outlet)
    try:
        for feed in feeds:
            feed.start()
        while not stop.is_set():
            _serve(inbox, followers, getattr(detector, "batched", False))
            reporter.attend()
    finally:
        hang_up.set()
    for follower in followers.values():
        follower.finish()
    reporter.report()
    # Cameras allow few sessions, and keep one that was not closed. A silent one is not waited for.
    deadline = time.monotonic() + HANG_UP_SECONDS
    for feed in feeds:
        feed.join(max(deadline - time.monotonic(), 0))


def _serve(inbox: Inbox, followers: dict[str, Follower], batched: bool) -> None:
    """Work for a moment. A `batched` detector gets the frames of several cameras at once."""
    until = time.monotonic() + ATTEND_EVERY
    gathered: list[Follower] = []
    with suppress(Empty):
        while (left := until - time.monotonic()) > 0:
            event = inbox.get(timeout=left)
            if (follower := followers[event.camera]) in gathered:
                _step(gathered)
            if isinstance(event, Arrival):
                follower.take(event)
                gathered.append(follower)
            else:
                follower.fail(event.reason)
            if not batched or inbox.empty():
                _step(gathered)
    _step(gathered)


def _step(followers: list[Follower]) -> None:
    ready = [follower.ready for follower in followers if follower.ready]
    detect_together([one.camera for one in ready], [one.latest for one in ready])
    while followers:
        followers.pop().step()
