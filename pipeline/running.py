"""A run: wires the workers to the hub, and sees the recordings through."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import zmq
from msgspec.structs import replace

from pipeline.briefing import make_briefing
from pipeline.changes import apply_change
from pipeline.clips import DEFAULT_CLIP_SECONDS, sample_clips
from pipeline.control import NoHub, answering, ask
from pipeline.crew.crew import Crew, share_out
from pipeline.crew.dask_worker import Cluster, joining_cluster
from pipeline.crew.job import Job, Worker
from pipeline.crew.process import WorkerProcess
from pipeline.forgetting import expire
from pipeline.hub import Hub, Reception
from pipeline.keys import allowed_workers, tcp_address
from pipeline.local_socket import socket_folder
from pipeline.messages import Batch
from pipeline.monitor import Monitor
from pipeline.planning import Extent, Sources, Start, measure, plan
from pipeline.progress import Progress, no_progress
from pipeline.recordings import Recording
from pipeline.settings import Settings
from pipeline.site import SETTINGS_FILE, Site, SiteBusy
from pipeline.stopping import stopping_on_signals
from pipeline.store import GalleryWriter
from pipeline.store.streams import StreamState
from pipeline.tally import RunResult, Tally
from pipeline.transport.inlet import local_inlet, remote_inlet
from pipeline.transport.protocol import Claim, new_stream
from pipeline.watches import Event, Publisher
from reid import Matcher

log = logging.getLogger(__name__)

LOCK_PATIENCE = 5.0  # seconds, for a command that is making an edit
CHORES_EVERY = 5.0


def run(
    sources: Sources,
    site: str | os.PathLike[str],
    matcher: Matcher | str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
    *,
    start: Start | None = None,
    clips: int | None = None,
    clip_seconds: float = DEFAULT_CLIP_SECONDS,
    seed: int = 0,
    listen: str | None = None,
    scheduler: str | None = None,
    on_event: Callable[[Event], object] | None = None,
    on_site: Callable[[Site], object] | None = None,
    stop: threading.Event | None = None,
) -> RunResult:
    """Add the people in recordings and live cameras to a site, which is made if need be.

    Args:
        sources: Videos, folders of frames or cameras' addresses, each alone or as `camera=source`.
            With none, the cameras in the site's settings. A recording that the site holds is
            skipped, and one that it holds the start of is resumed.
        matcher: A matcher or its file, for the site to use; the stored crops are described again.
        workers: The number of processes; by default, enough to fill the cores.
        start: When the files began: one time for all cameras, or one for each, by name.
        clips, clip_seconds, seed: Take only that many random clips, the same in every camera.
        listen: HOST:PORT, for workers on other machines; by default `[hub] listen`.
        scheduler: The address of a Dask scheduler, whose workers are to read the files.
        on_event: Called, on another thread, with each event of the site's watches.
        on_site: Called once the sources are accepted and the site exists.
        stop: Set it to finish the open tracks and return; a run with live cameras or `listen`
            ends in no other way. Ctrl-C and SIGTERM do the same, and if `stop` was not given,
            then raise KeyboardInterrupt.
    """
    started = time.perf_counter()
    matcher = Matcher.load(matcher) if isinstance(matcher, str | os.PathLike) else matcher
    exists = Path(site, SETTINGS_FILE).exists()
    settings = Site(site).settings if exists else Settings()
    listen = listen or settings.hub.listen
    recordings = plan(sources, settings, start)
    if not (recordings or listen or (matcher and exists)):
        raise ValueError(f"No cameras. Give videos, or list them in {Path(site, SETTINGS_FILE)}.")
    if clips is not None:
        recordings = sample_clips(recordings, clips, clip_seconds, seed)
    # Whatever can be refused is tried before the site changes.
    extents = {recording: measure(recording, settings) for recording in recordings}
    listen = listen and tcp_address(listen)
    _warm_up(settings, matcher)
    with ExitStack() as stack:
        cluster = stack.enter_context(joining_cluster(scheduler, recordings)) if scheduler else None
        opened = Site(site) if exists else Site.create(site)
        if on_site:
            on_site(opened)
        gallery = stack.enter_context(_sole_writer(opened, matcher, progress))
        stopping = stack.enter_context(stopping_on_signals(stop))
        going = _Run(opened, gallery, extents, listen, on_event, stack)
        failures = going.see_through(workers, cluster, progress, stopping)
        result = going.tally.result(gallery, time.perf_counter() - started)
    if failures:
        raise OSError(f"Gave up on {'; '.join(failures)}. What could be read is in the site.")
    if not all(camera.finished for camera in result.cameras):
        log.warning("Stopped. What was stored can be searched, and the same run resumes from here.")
    if going.interrupted or (stop is None and stopping.is_set()):
        raise KeyboardInterrupt
    return result


def _warm_up(settings: Settings, matcher: Matcher | None) -> None:
    """Kernels compile here, once, rather than in every worker at the same time."""
    settings.detection.build_detector().warm_up()
    if matcher:
        matcher.describe([np.zeros((128, 48, 3), np.uint8)])


@contextmanager
def _sole_writer(
    site: Site, matcher: Matcher | None, progress: Progress
) -> Iterator[GalleryWriter]:
    deadline = time.monotonic() + LOCK_PATIENCE
    with ExitStack() as stack:
        while True:
            try:
                gallery = stack.enter_context(site.writing(matcher, progress))
                break
            except SiteBusy:
                with suppress(NoHub):
                    deadline = ask(site, "hello") or 0  # another run will not let go soon
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        for draft in site.folder.glob(f".{'[0-9a-f]' * 12}{site.matcher_file.suffix}"):
            draft.unlink()  # of a writer that was killed
        with socket_folder(site):
            yield gallery


class _Run:
    """The hub's thread. Whatever it opens is closed by `stack`."""

    def __init__(
        self,
        site: Site,
        gallery: GalleryWriter,
        extents: dict[Recording, Extent],
        listen: str | None,
        on_event: Callable[[Event], object] | None,
        stack: ExitStack,
    ) -> None:
        self._site, self._gallery, self._stack = site, gallery, stack
        self._settings = settings = site.settings
        self._listening, self.interrupted = bool(listen), False
        self._inlets = [stack.enter_context(local_inlet(site))]
        if listen:
            self._inlets.append(stack.enter_context(remote_inlet(site, listen)))
            if not allowed_workers(site):
                log.warning("No worker is allowed in yet. `retrace key add` makes a key for one.")
        self.tally = Tally()
        self._keys: dict[Recording, int] = {}
        with gallery.transaction():
            self._costs = {one: its.cost for one, its in extents.items() if self._admit(one, its)}
        self._monitor = monitor = stack.enter_context(Monitor(settings, self._costs))
        publisher = stack.enter_context(Publisher(site, settings, on_event))
        matcher = Matcher.load(site.matcher_file)
        self._hub = Hub(gallery, settings, matcher, publisher.publish, self._count)
        own = {name for name, camera in settings.cameras.items() if camera.source}
        own |= {recording.camera for recording in extents}
        briefing = make_briefing(site, settings) if listen else None
        self._reception = Reception(self._hub, monitor, briefing, frozenset(own))
        change = partial(apply_change, gallery, site)
        topics = {"hello": lambda: None, "change": change, "monitor": monitor.answer}
        self._desk = stack.enter_context(answering(site, topics))

    def see_through(
        self,
        workers: int | None,
        cluster: Cluster | None,
        progress: Progress,
        stop: threading.Event,
    ) -> list[str]:
        """Returns what went wrong with each file that had to be given up."""
        crew = self._hire(workers, cluster)
        self._stack.callback(crew.kill)
        poller, chores_at, shown = zmq.Poller(), 0.0, 0
        for source in (*(inlet.socket for inlet in self._inlets), self._desk):
            poller.register(source, zmq.POLLIN)
        while not crew.done or (self._listening and not stop.is_set()):
            if time.monotonic() >= chores_at:
                self._hub.rest_idle_streams()
                more = expire(self._gallery, self._settings, self._site)
                chores_at = time.monotonic() + (0.1 if more else CHORES_EVERY)
            if stop.is_set():
                crew.stop()
            crew.tend()
            poller.poll(0 if crew.done and not self._listening else 20)
            for inlet in self._inlets:
                self._reception.serve(inlet)
            self._desk.serve()
            if self.tally.done != shown and not stop.is_set():
                try:
                    progress(shown := self.tally.done, self.tally.total)
                except KeyboardInterrupt:
                    self.interrupted = True
                    stop.set()
        self._hub.finish()
        return crew.failures

    def _admit(self, recording: Recording, extent: Extent) -> bool:
        if recording.live:
            self.tally.expect_camera(recording.camera, recording.location)
            return True
        if (key := self._gallery.begin_recording(recording, extent.seconds)) is None:
            log.warning(
                f"Skipped {recording.source}: camera {recording.camera} has it already. "
                "To process it with other settings, use a new site."
            )
            return False
        if stored := self._gallery.progress(key)[0]:
            log.warning(f"Resuming {recording.source} after frame {stored}.")
        self._keys[recording] = key
        self.tally.expect_file(key, recording.camera, recording.source, extent, stored)
        return True

    def _hire(self, workers: int | None, cluster: Cluster | None) -> Crew:
        def start_here(job: Job) -> Worker:
            matcher, settings = str(self._site.matcher_file), self._settings.model_dump()
            return WorkerProcess(self._site, replace(job, matcher=matcher, settings=settings))

        if cluster is None:
            return Crew(share_out(self._costs, workers), self._claim, start_here)
        start = partial(cluster.start, self._site, make_briefing(self._site, self._settings))
        shares = [[one] for one in sorted(self._costs, key=lambda one: -self._costs[one])]
        return Crew(shares, self._claim, start, slots=workers or cluster.threads)

    def _claim(self, files: list[Recording]) -> Future[list[Claim | None]]:
        claims: Future[list[Claim | None]] = Future()
        with self._hub.storing():
            claims.set_result(
                [self._hub.claim(self._keys[one], one.camera, new_stream(), None) for one in files]
            )
        return claims

    def _count(self, state: StreamState, batch: Batch) -> None:
        self.tally.count(state, batch)
        if not state.live:
            self._monitor.stored(state.camera, batch)
