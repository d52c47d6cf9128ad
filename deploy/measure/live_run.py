"""`retrace run` on a video that is served as several live cameras, for others to measure."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from deploy.measure.rtsp_server import RtspServer
from deploy.terminal import print_json, print_table
from pipeline.health import camera_health
from pipeline.site import Site

POLL_EVERY = 0.05
START_SECONDS = 300


@contextmanager
def streaming_site(video: Path, cameras: int, folder: Path | None = None) -> Iterator[Site]:
    """A new site with default settings and an empty gallery, whose cameras all show the video."""
    names = [f"camera{number}" for number in range(1, cameras + 1)]
    with (
        tempfile.TemporaryDirectory() as temporary,
        RtspServer(program("mediamtx"), program("ffmpeg")) as server,
    ):
        site = Site.create(folder or Path(temporary, "site"))
        server.publish(video, names)
        with site.settings_file.open("a", encoding="utf-8") as settings:
            for name in names:
                settings.write(f"\n[cameras.{name}]\nsource = {json.dumps(server.url(name))}\n")
        with site.writing():
            pass
        yield site


@contextmanager
def running(
    site: Site, *options: str, meanwhile: Callable[[], None] = lambda: None
) -> Iterator[psutil.Popen]:
    """Start the run, and call `meanwhile` until every camera has given frames."""
    command = [sys.executable, "-m", "deploy", "run", "--site", str(site.folder), *options]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not all(health.frames for health in camera_health(site)):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"Not every camera came up in {START_SECONDS} s.")
                wait(run, 0.5, meanwhile)
            yield run
        finally:
            if run.poll() is None:
                run.terminate()


def wait(run: psutil.Popen, seconds: float, meanwhile: Callable[[], None]) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        if run.poll() is not None:
            raise OSError("The run ended early. See its messages above.")
        meanwhile()
        time.sleep(POLL_EVERY)


def program(name: str) -> str:
    found = shutil.which(name, path=Path(sys.prefix, "programs", "bin")) or shutil.which(name)
    if not found:
        raise FileNotFoundError(f"{name} is not on the PATH. conda-forge has it.")
    return found


def print_figures(figures: dict, as_json: bool) -> None:
    if as_json:
        print_json(figures)
        return
    rows = [(key, round(one, 2) if isinstance(one, float) else one) for key, one in figures.items()]
    print_table(["Figure", "Value"], rows)
