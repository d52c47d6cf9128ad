"""Running cameras and files for a hub on another machine."""

import hashlib
import logging
import os
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pipeline.crew.crew import Crew, share_out
from pipeline.crew.job import Job, Worker
from pipeline.crew.process import WorkerProcess
from pipeline.keys import WorkerKey, read_key, tcp_address
from pipeline.progress import Progress, no_progress
from pipeline.relay.relay import Orders, Relay
from pipeline.runs.planning import Extent, Sources, Start, measure, plan
from pipeline.runs.recordings import Recording
from pipeline.runs.stopping import stopping_on_signals
from pipeline.settings import Settings, read_settings
from pipeline.transport.inlet import local_inlet
from pipeline.transport.line import open_line
from pipeline.transport.local_socket import socket_folder
from pipeline.transport.protocol import Claim, Footage, Offer, new_stream
from pipeline.transport.spool import Spool, open_spool

log = logging.getLogger(__name__)

DEFAULT_SPOOL_MEGABYTES = 1000
PARTING_SECONDS = 10.0  # to empty the spool, after being told to stop


@dataclass(frozen=True)
class WorkerResult:
    """Counts of batches. Those `waiting` are in `spool`, and the next start delivers them."""

    delivered: int
    waiting: int
    spool: Path
    finished: bool  # whether the hub has all of every file


def run_worker(
    hub: str,
    key: str | os.PathLike[str],
    sources: Sources = (),
    *,
    cameras: str | os.PathLike[str] | None = None,
    start: Start | None = None,
    workers: int | None = None,
    spool: str | os.PathLike[str] | None = None,
    spool_megabytes: float = DEFAULT_SPOOL_MEGABYTES,
    progress: Progress = no_progress,
    stop: threading.Event | None = None,
) -> WorkerResult:
    """Follow the people in some sources, for the site whose run listens at `hub` (HOST:PORT).

    It returns when the hub has every file or, with live cameras, when stopped as `run` is.

    Args:
        key: The file from `make_key`.
        cameras: A file of `[cameras.NAME]` tables as in site.toml, used if there is no source.
        spool: The folder where batches wait for the hub; by default in ~/.local/state/retrace.
        progress: Called with the number of batches delivered.
    """
    address, own_key = tcp_address(hub), read_key(key)
    own = read_settings(Path(cameras)) if cameras else Settings()
    extents = {recording: measure(recording, own) for recording in plan(sources, own, start)}
    folder = Path(spool).absolute() if spool else _usual_spool(own_key)
    if not (extents or folder.is_dir()):
        raise ValueError("No cameras. Give videos or addresses, or list them in a --cameras file.")
    with ExitStack() as stack:
        queue = stack.enter_context(open_spool(folder, round(spool_megabytes * 1e6)))
        stack.enter_context(socket_folder(folder))
        inlet = stack.enter_context(local_inlet(folder))
        relay = Relay(folder, own, inlet, queue, stack.enter_context(open_line(address, own_key)))
        stopping = stack.enter_context(stopping_on_signals(stop))
        failures = _Shift(relay, queue, folder, extents, workers, progress).work(stopping)
        finished = not stopping.is_set() or all(recording.live for recording in extents)
        deadline = time.monotonic() + PARTING_SECONDS
        while not relay.idle:
            if stopping.is_set() and (time.monotonic() > deadline or not relay.connected):
                break
            relay.step()
        result = WorkerResult(relay.delivered, len(queue), folder, finished)
    if failures:
        raise OSError(f"Gave up on {'; '.join(failures)}. The hub has what could be read.")
    if stop is None and stopping.is_set():
        raise KeyboardInterrupt
    return result


def _usual_spool(key: WorkerKey) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    site = hashlib.sha256(key.hub.encode()).hexdigest()[:8]
    return Path(state, "retrace", f"{key.name}-{site}").absolute()


def _name(file: Recording) -> str:
    return f"{file.camera.casefold()}={file.location}"


def _footage(file: Recording, extent: Extent, earlier: str | None) -> Footage:
    if file.is_clip:
        raise ValueError(f"A worker sends whole files, and {file.source} is given as a clip.")
    grown_from = earlier if earlier and file.starts_with(earlier) else None
    seconds = extent.seconds or 0
    return Footage(
        0, file.camera, file.location, file.signature(), seconds, file.started_at, grown_from
    )


class _Shift:
    """Keeps a crew at work, and hires a new one whenever the hub's briefing changes."""

    def __init__(
        self,
        relay: Relay,
        spool: Spool,
        folder: Path,
        extents: dict[Recording, Extent],
        workers: int | None,
        progress: Progress,
    ) -> None:
        self._relay, self._spool, self._folder = relay, spool, folder
        self._progress = no_progress if any(one.live for one in extents) else progress
        distinct: dict[tuple[str, str], tuple[Recording, Footage]] = {}
        for one in (one for one in extents if not one.live):
            footage = _footage(one, extents[one], spool.signature_offered(_name(one)))
            distinct.setdefault((one.camera.casefold(), footage.signature), (one, footage))
        self._footage = dict(distinct.values())
        costs = {one: its.cost for one, its in extents.items() if one.live or one in self._footage}
        self._shares = share_out(costs, workers)
        relay.offer(Offer([], [recording.camera for recording in extents]))
        if self._footage:
            # All at once, first: files that are given together are taken to start together.
            self._claim(list(self._footage)).add_done_callback(self._accepted)

    def work(self, stop: threading.Event) -> list[str]:
        while not stop.is_set():
            if (orders := self._relay.orders) is None:
                self._relay.step()
                continue
            crew = self._hire(orders)
            try:
                while not crew.done:
                    if stop.is_set() or self._relay.orders is not orders:
                        crew.stop()
                    crew.tend()
                    self._relay.step(past_the_bound=stop.is_set())
                    self._progress(self._relay.delivered, None)
            finally:
                crew.kill()
            if self._relay.orders is orders:
                return crew.failures
        return []

    def _hire(self, orders: Orders) -> Crew:
        def start(job: Job) -> Worker:
            matcher, settings = str(orders.matcher_file), orders.settings.model_dump()
            return WorkerProcess(self._folder, replace(job, matcher=matcher, settings=settings))

        return Crew(self._shares, self._claim, start)

    def _claim(self, files: list[Recording]) -> Future[list[Claim | None]]:
        offered = [replace(self._footage[one], stream=new_stream()) for one in files]
        return self._relay.offer(Offer(offered))

    def _accepted(self, claims: Future[list[Claim | None]]) -> None:
        self._spool.note_offered({_name(one): its.signature for one, its in self._footage.items()})
        for recording, claim in zip(self._footage, claims.result(), strict=True):
            if claim is None:
                log.warning(f"Skipped {recording.source}: the hub has all of it.")
