"""The hub at work: its sockets, its workers, and the loop that serves them."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

import zmq
from msgspec.structs import replace

from pipeline.changes import apply_change
from pipeline.crew.crew import Crew, share_out
from pipeline.crew.dask_worker import Cluster
from pipeline.crew.job import Job, Worker
from pipeline.crew.process import WorkerProcess
from pipeline.forgetting import expire
from pipeline.hub.hub import Hub
from pipeline.hub.monitor import Monitor
from pipeline.hub.reception import Reception
from pipeline.keys import allowed_workers
from pipeline.progress import Progress, no_progress
from pipeline.runs.planning import Extent
from pipeline.runs.recordings import Recording
from pipeline.runs.tally import Tally
from pipeline.site import Site
from pipeline.store import GalleryWriter
from pipeline.store.streams import StreamState
from pipeline.transport.briefing import make_briefing
from pipeline.transport.control import answering
from pipeline.transport.inlet import local_inlet, remote_inlet
from pipeline.transport.local_socket import socket_path
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import Claim, new_stream
from pipeline.watches import Event, Publisher
from reid import Matcher

log = logging.getLogger(__name__)

CHORES_EVERY = 2.0  # seconds


class Service:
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
            hint = "" if allowed_workers(site) else " None has a key yet: see `retrace key add`."
            log.warning(f"Listening for workers on {listen}, until stopped.{hint}")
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
        self._desk = stack.enter_context(
            answering(site, {"change": change, "monitor": monitor.answer})
        )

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
        endless = self._listening or any(recording.live for recording in self._costs)
        progress = no_progress if endless else progress
        poller, chores_at, shown = zmq.Poller(), 0.0, 0
        for source in (*(inlet.socket for inlet in self._inlets), self._desk):
            poller.register(source, zmq.POLLIN)
        while not crew.done or (self._listening and not stop.is_set()):
            if time.monotonic() >= chores_at:
                if endless:
                    self._hub.catch_up()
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
        matcher = str(self._site.matcher_file)
        if any(recording.live for recording in self._costs):
            # A worker that starts weeks from now needs this matcher, even if the file is replaced.
            matcher = shutil.copy(matcher, str(socket_path(self._site, "matcher.zip")))

        def start_here(job: Job) -> Worker:
            settings = self._settings.model_dump(include={"detection", "tracking", "cameras"})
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
