"""A run: wires the workers to the hub, and sees the recordings through."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.crew.dask_worker import joining_cluster
from pipeline.hub.service import Service
from pipeline.keys import tcp_address
from pipeline.progress import Progress, no_progress
from pipeline.runs.clips import DEFAULT_CLIP_SECONDS, sample_clips
from pipeline.runs.drafts import remove_drafts
from pipeline.runs.planning import Sources, Start, measure, plan
from pipeline.runs.stopping import stopping_on_signals
from pipeline.runs.tally import RunResult
from pipeline.settings import Settings
from pipeline.site import SETTINGS_FILE, Site, SiteBusy
from pipeline.store import GalleryWriter
from pipeline.transport.control import has_hub
from pipeline.transport.local_socket import socket_folder
from pipeline.watches import Event
from reid import Matcher

log = logging.getLogger(__name__)

LOCK_PATIENCE = 5.0  # seconds, for a command that is making an edit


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
        on_site: Called once the sources are accepted and this run is the site's writer.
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
    _try_out(settings, matcher)
    with ExitStack() as stack:
        cluster = stack.enter_context(joining_cluster(scheduler, recordings)) if scheduler else None
        opened = Site(site) if exists else Site.create(site)
        gallery = stack.enter_context(_sole_writer(opened, matcher, progress))
        if on_site:
            on_site(opened)
        stopping = stack.enter_context(stopping_on_signals(stop))
        service = Service(opened, gallery, extents, listen, on_event, stack)
        stack.enter_context(threadpool_limits(1))  # idle BLAS threads spin on the workers' cores
        failures = service.see_through(workers, cluster, progress, stopping)
        result = service.tally.result(gallery, time.perf_counter() - started)
    if failures:
        raise OSError(f"Gave up on {'; '.join(failures)}. What could be read is in the site.")
    if not all(camera.finished for camera in result.cameras):
        log.warning("Stopped. What was stored can be searched, and the same run resumes from here.")
    if service.interrupted or (stop is None and stopping.is_set()):
        raise KeyboardInterrupt
    return result


def _try_out(settings: Settings, matcher: Matcher | None) -> None:
    """A user's own detector or matcher may not work. Ours need no trial, and are slow to load."""
    if settings.detection != Settings().detection:
        settings.detection.build_detector()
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
                if has_hub(site) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        remove_drafts(site.matcher_file)
        with socket_folder(site):
            yield gallery
