"""A run: wires the camera workers to the hub, and sees the recordings through."""

import logging
import os
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import cpu_count

from pipeline.hub import Hub
from pipeline.progress import Progress, no_progress
from pipeline.recordings import Recording, check_names
from pipeline.settings import Settings
from pipeline.site import SETTINGS_FILE, Site
from pipeline.transport import Receiver, private_address
from pipeline.worker import Job, start_worker
from reid import Matcher

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CameraResult:
    camera: str
    source: str
    frames: int
    tracks: int
    problems: list[str]


@dataclass(frozen=True)
class RunResult:
    cameras: list[CameraResult]
    frames: int
    seconds: float


@dataclass(frozen=True)
class _Size:
    frames: int | None
    pixels: int


def run(
    sources: Iterable[str | os.PathLike[str] | Recording],
    site: str | os.PathLike[str],
    matcher: Matcher | str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> RunResult:
    """Add the people in some recordings to a site, which is made if need be.

    Args:
        sources: Videos or folders of frames, as paths or as `camera=path`. With none, the
            cameras in the site's settings. Recordings that the site already holds are skipped.
        matcher: A matcher or its file, for the site to use; the stored crops are described again.
        workers: The number of processes; by default, enough to fill the cores.
    """
    started = time.perf_counter()
    matcher = Matcher.load(matcher) if isinstance(matcher, str | os.PathLike) else matcher
    exists = Path(site, SETTINGS_FILE).exists()
    settings = Site(site).settings if exists else Settings()
    recordings = _recordings(sources, settings)
    if not recordings and not (matcher and exists):
        raise ValueError(f"No cameras. Give videos, or list them in {Path(site, SETTINGS_FILE)}.")
    # Whatever can be refused is tried before the site changes.
    sizes = [_measure(recording) for recording in recordings]
    # Kernels compile here too, once, rather than in every worker at the same time.
    settings.detection.build_detector().warm_up()
    if matcher:
        _warm_up(matcher)
    opened = Site(site) if exists else Site.create(site)
    with opened.writing(matcher, progress) as gallery:
        if matcher is None:
            _warm_up(Matcher.load(opened.matcher_file))
        todo: dict[int, tuple[Recording, _Size]] = {}
        for recording, size in zip(recordings, sizes, strict=True):
            if key := gallery.begin_recording(recording):
                todo[key] = recording, size
            else:
                log.warning(
                    f"Skipped {recording.source}: camera {recording.camera} has it already. "
                    "To process it with other settings, use a new site."
                )
        hub = Hub(gallery, settings)
        try:
            _drive(hub, opened, settings, todo, workers, progress)
        except KeyboardInterrupt:
            hub.settle()
            log.warning("Stopped. What was stored can be searched; a new run starts it over.")
            raise
        hub.settle()
    results = _results(opened, hub, {key: recording for key, (recording, _) in todo.items()})
    return RunResult(
        results, sum(result.frames for result in results), time.perf_counter() - started
    )


def _recordings(
    sources: Iterable[str | os.PathLike[str] | Recording], settings: Settings
) -> list[Recording]:
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    recordings = [one if isinstance(one, Recording) else Recording.parse(one) for one in given]
    recordings = recordings or [
        Recording(name, camera.source, camera.fps) for name, camera in settings.cameras.items()
    ]
    check_names(recordings)
    return recordings


def _measure(recording: Recording) -> _Size:
    with recording.open() as source:
        return _Size(source.frame_count, source.size[0] * source.size[1])


def _warm_up(matcher: Matcher) -> None:
    matcher.describe([np.zeros((128, 48, 3), np.uint8)])


def _share_out(costs: dict[int, float], workers: int | None) -> list[list[int]]:
    """Spread recordings over workers, the longest first."""
    cores = cpu_count()
    # Three cameras on two cores finish sooner in three processes than in two uneven ones.
    count = min(len(costs), workers or (len(costs) if len(costs) < 2 * cores else cores))
    shares: list[list[int]] = [[] for _ in range(count)]
    for key in sorted(costs, key=lambda key: -costs[key]):
        min(shares, key=lambda share: sum(costs[other] for other in share)).append(key)
    return shares


def _drive(
    hub: Hub,
    site: Site,
    settings: Settings,
    todo: dict[int, tuple[Recording, _Size]],
    workers: int | None,
    progress: Progress,
) -> None:
    counts = [size.frames or 0 for _, size in todo.values()]
    total = sum(counts) if all(counts) else None
    costs = {key: float((size.frames or 1000) * size.pixels) for key, (_, size) in todo.items()}
    with ExitStack() as stack:
        address = stack.enter_context(private_address())
        receiver, processes = stack.enter_context(Receiver(address)), []
        shares = _share_out(costs, workers)
        for share in shares:
            recordings = {key: todo[key][0] for key in share}
            threads = max(cpu_count() // len(shares), 1) if len(share) == 1 else 1
            job = Job(address, str(site.matcher_file), settings.model_dump(), recordings, threads)
            processes.append(stack.enter_context(start_worker(job)))
        while any(process.poll() is None for process in processes):
            if receiver.receive(hub.store, timeout=0.05):
                progress(sum(batch.frame for batch in hub.latest.values()), total)


def _results(site: Site, hub: Hub, recordings: dict[int, Recording]) -> list[CameraResult]:
    unfinished = [key for key in recordings if not (key in hub.latest and hub.latest[key].final)]
    if unfinished:
        names = ", ".join(recordings[key].camera for key in unfinished)
        raise OSError(f"A worker stopped before the end of {names}. Run again to finish.")
    results = []
    with site.reading() as gallery:
        for key, recording in recordings.items():
            last, tracks = hub.latest[key], len(gallery.track_ids(key))
            results.append(
                CameraResult(recording.camera, recording.source, last.frame, tracks, last.problems)
            )
            for problem in last.problems:
                log.warning(problem)
    return results
