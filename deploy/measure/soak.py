"""Live cameras for a long time: `python -m deploy.measure.soak VIDEO --minutes 30`.

It serves the video as several RTSP streams, starts `retrace run` with default settings, and watches
from outside, as an operator would. The server and the watching share the run's cores.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import psutil
import typer

from deploy.measure.live_run import print_figures, running, streaming_site, wait
from deploy.measure.looped_truth import LoopedTruth
from deploy.measure.sightings import Sightings, delay_figures
from deploy.terminal import JsonFlag, notify
from pipeline.health import CameraHealth, camera_health
from pipeline.mot.text import read_mot
from pipeline.site import Site
from pipeline.video import open_source

SAMPLE_EVERY = 10.0  # seconds
SETTLING_SECONDS = 300
REPORTS_AGE = 1.0  # the most seconds by which a sample trails a healthy camera


@dataclass(frozen=True)
class Sample:
    time: float
    cameras: list[CameraHealth]
    megabytes: float
    hub_seconds: float
    worker_seconds: float
    site_bytes: int


def soak(
    video: Path,
    minutes: float = 30,
    cameras: int = 6,
    folder: Path | None = None,
    truth: Path | None = None,
) -> dict:
    """Run for that long, into a new site in `folder` or a temporary one, and return the figures."""
    with open_source(video) as source:
        fps, length = source.fps, source.frame_count or 1
    looped = LoopedTruth(read_mot(truth), length, fps) if truth else None
    with streaming_site(video, cameras, folder) as site:
        sightings = Sightings(site)
        with running(site, meanwhile=sightings.poll) as run:
            samples = list(_watch(site, run, sightings, 60 * minutes))
        figures = _frames(samples, fps) | sightings.figures()
        if looped and (delays := looped.delays(site, sightings.searchable_at)):
            figures |= delay_figures("from_first_true_box", delays)
            figures["never_tracked_percent"] = 100 * float(np.isinf(delays).mean())
    return figures | _costs(samples)


def _watch(site: Site, run: psutil.Popen, sightings: Sightings, seconds: float) -> Iterator[Sample]:
    yield (first := _sample(site, run))
    for step in range(1, max(round(seconds / SAMPLE_EVERY), 1) + 1):
        wait(run, first.time + step * SAMPLE_EVERY - time.monotonic(), sightings.poll)
        sightings.try_a_search()
        yield (sample := _sample(site, run))
        if step * SAMPLE_EVERY % 60 == 0:
            notify(
                f"{step * SAMPLE_EVERY / 60:.0f} min: {_total(sample, 'dropped')} dropped, "
                f"{_total(sample, 'late')} late, {len(sightings.delays)} tracks, "
                f"{sample.megabytes:.0f} MB"
            )


def _sample(site: Site, run: psutil.Popen) -> Sample:
    own = run.cpu_times()
    resident, worker_seconds = run.memory_info().rss, own.children_user + own.children_system
    for worker in run.children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # it is being replaced
            resident += worker.memory_info().rss
            worker_seconds += sum(worker.cpu_times()[:2])
    return Sample(
        time.monotonic(),
        camera_health(site),
        megabytes=resident / 1e6,
        hub_seconds=own.user + own.system,
        worker_seconds=worker_seconds,
        site_bytes=sum(file.stat().st_size for file in site.folder.glob("*.sqlite")),
    )


def _total(sample: Sample, count: str) -> int:
    return sum(getattr(health, count) for health in sample.cameras)


def _frames(samples: list[Sample], fps: float) -> dict:
    first, last = samples[0], samples[-1]
    # A camera that stopped for good owes frames up to the end too.
    least = last.time - first.time - REPORTS_AGE
    camera_seconds = sum(
        max((after.last_frame_at or 0) - (before.last_frame_at or 0), least)
        for before, after in zip(first.cameras, last.cameras, strict=True)
    )

    def gained(count: str) -> int:
        return _total(last, count) - _total(first, count)

    # Frames that the server never delivered are as lost as those that the run left out.
    unseen = max(round(fps * camera_seconds) - gained("frames") - gained("dropped"), 0)
    offered = _total(last, "frames") + _total(last, "dropped") + unseen
    return {
        "minutes": (last.time - first.time) / 60,
        "frames": offered,
        "dropped_percent": 100 * (_total(last, "dropped") + unseen) / offered,
        "within_1_s_percent": 100 * (_total(last, "frames") - _total(last, "late")) / offered,
        "detections_per_camera_second": gained("detections") / camera_seconds,
        "skipped_per_camera_second": gained("skipped_detections") / camera_seconds,
        "reconnects": _total(last, "reconnects"),
        "restarts": _total(last, "restarts"),
    }


def _costs(samples: list[Sample]) -> dict:
    first, last = samples[0], samples[-1]
    seconds = last.time - first.time
    figures = {
        "worker_cores": (last.worker_seconds - first.worker_seconds) / seconds,
        "hub_cores": (last.hub_seconds - first.hub_seconds) / seconds,
        "site_mb": last.site_bytes / 1e6,
        "memory_mb_each_minute": [
            round(one.megabytes) for one in samples[:: round(60 / SAMPLE_EVERY)]
        ],
        "memory_mb_at_end": last.megabytes,
    }
    settled = [one for one in samples if one.time - first.time >= SETTLING_SECONDS]
    if len(settled) > 1:
        minutes, megabytes = np.transpose([(one.time / 60, one.megabytes) for one in settled])
        figures["memory_mb_a_minute_after_5"] = float(np.polyfit(minutes, megabytes, 1)[0])
    return figures


def main(
    video: Annotated[Path, typer.Argument(help="H.264 or H.265, which is served as it is.")],
    minutes: Annotated[float, typer.Option(min=0.1)] = 30,
    cameras: Annotated[int, typer.Option(min=1)] = 6,
    site: Annotated[Path | None, typer.Option(help="A new folder to keep the site in.")] = None,
    truth: Annotated[Path | None, typer.Option(help="The video's MOTChallenge boxes.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure a live run: frames dropped, lag, the time until people are searchable, memory."""
    try:
        figures = soak(video, minutes, cameras, site, truth)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    print_figures(figures, as_json)


if __name__ == "__main__":
    typer.run(main)
