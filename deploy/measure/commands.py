"""What each command costs on small and large inputs: `python -m deploy.measure.commands`.

The sites are made up and the clips simulated. Times include start-up. Memory is the peak of all a
command's processes together, and `serve` is timed until it has loaded everything and fallen idle.
"""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from itertools import cycle, islice
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Annotated

import cv2
import numpy as np
import psutil
import typer

from deploy.measure.large_site import made_up_truth, make_labelled_site, make_large_site
from deploy.speed_run import memory_of
from deploy.terminal import say
from pipeline.mot.text import write_mot
from pipeline.simulator import Scene, Walker
from pipeline.video import VideoWriter

EVERYDAY = (
    "status",
    "tracks",
    "tracks --person 2",
    "tracks --json",
    "search --track 1",
    "search --person 2",
    "search --image photo.jpg",
    "watch add --person 2",
    "watch list",
    "watch remove 1",
    "audit",
    "serve --port 0",
    "forget --expired",
    "forget --person 2",
)
ON_EVERY_TRACK = (
    "export mot --out mot",
    "export airport --out airport",
    "export market --out market",
    "train matcher --out trained.zip",
    "link",
)
ON_EVERY_FRAME = (
    "evaluate --truth camera-01=camera-01.txt camera-02=camera-02.txt",
    "label --truth camera-01=camera-01.txt camera-02=camera-02.txt",
)
ON_VIDEO = (
    "detect clip.mp4 --out rows.txt",
    "track clip.mp4 --out rows.txt",
    "track clip.mp4 --out rows.txt --render drawn.mp4",
    "run clip.mp4 --site site",
)
HD, UHD, TINY = (1920, 1080), (3840, 2160), (256, 144)
CROSSING_SECONDS = 12
POLL_SECONDS, IDLE_SECONDS, IDLE_CORES = 0.05, 1.0, 0.03

type Case = tuple[str, Callable[[], object], list[str]]
"""An input's name, what makes it in the working folder, and the commands to time on it."""


def cases(small: int, large: int, seconds: float, minutes: float) -> Iterator[Case]:
    for commands, make, divisor in (
        (EVERYDAY, _site_and_photo, 1),
        (ON_EVERY_TRACK, partial(make_labelled_site, "site"), 10),
        (ON_EVERY_FRAME, _site_and_truth, 100),
    ):
        on_site = [f"{command} --site site" for command in commands]
        for tracks in sorted({small, max(small, large // divisor)}):
            yield f"{tracks:,} tracks", partial(make, tracks), on_site
    for name, clip in {
        "1080p, 5 people": (HD, 5, seconds, 15),
        "4K, 5 people": (UHD, 5, seconds, 15),
        "1080p, nobody": (HD, 0, seconds, 15),
        "1080p, 60 people": (HD, 60, seconds, 15),
        f"{minutes:g} min at 144p": (TINY, 2, 60 * minutes, 2),
    }.items():
        yield name, partial(_write_clip, *clip), list(ON_VIDEO)


def cost(command: str) -> tuple[float, float, float]:
    """The wall seconds, CPU seconds and peak megabytes of one `retrace` command."""
    words, before, began, peak = command.split(), _children_cpu(), time.perf_counter(), 0
    recent = deque[float](maxlen=round(IDLE_SECONDS / POLL_SECONDS))
    with (
        TemporaryFile() as errors,
        psutil.Popen(
            [sys.executable, "-m", "deploy", *words], stdout=subprocess.DEVNULL, stderr=errors
        ) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory_of(process))
                recent.append(sum(process.cpu_times()[:2]))
            # Its first message says that it is listening.
            listening = words[0] == "serve" and errors.tell() and len(recent) == recent.maxlen
            if listening and recent[-1] - recent[0] < IDLE_CORES * IDLE_SECONDS:
                wall = time.perf_counter() - began - IDLE_SECONDS
                process.kill()
                return wall, recent[-1], peak / 1e6
            time.sleep(POLL_SECONDS)
        if process.returncode:
            errors.seek(0)
            raise OSError(f"`retrace {command}` failed: {errors.read().decode()}")
    return time.perf_counter() - began, _children_cpu() - before, peak / 1e6


def _children_cpu() -> float:
    return os.times().children_user + os.times().children_system


def _site_and_photo(tracks: int) -> None:
    make_large_site("site", tracks)
    photo = Scene([Walker(1, [(0, 320, 320)])]).render(0)
    cv2.imwrite("photo.jpg", cv2.cvtColor(photo, cv2.COLOR_RGB2BGR))


def _site_and_truth(tracks: int) -> None:
    site = make_large_site("site", tracks, cameras=6)
    for camera in ("camera-01", "camera-02"):
        write_mot(f"{camera}.txt", made_up_truth(site, camera))


def _write_clip(size: tuple[int, int], people: int, seconds: float, fps: int) -> None:
    """People walk to and fro. Drawing is slow, so it is done small, and only for one round."""
    random, walkers = np.random.default_rng(0), []
    for person in range(1, people + 1):
        ends, row = random.permutation([30, 610]), random.uniform(200, 350)
        times = CROSSING_SECONDS * (np.arange(5) - random.uniform(0, 2))
        walkers.append(Walker(person, [(at, x, row) for at, x in zip(times, cycle(ends))]))
    frames = Scene(walkers).frames(min(seconds, 2 * CROSSING_SECONDS), fps)
    with VideoWriter("clip.mp4", fps, size) as video:
        for frame in islice(cycle(frames), round(seconds * fps)):
            video.write(np.asarray(cv2.resize(frame.rgb(), size), np.uint8))


def main(
    small: Annotated[int, typer.Option(min=40, help="Tracks in the small site.")] = 200,
    large: Annotated[
        int,
        typer.Option(
            help="Tracks in the large site. Commands that work through every track get a tenth "
            "of them, and those that work through every frame a hundredth."
        ),
    ] = 100_000,
    seconds: Annotated[float, typer.Option(min=0.1, help="Of each short clip.")] = 2,
    minutes: Annotated[float, typer.Option(min=0.01, help="Of the long one.")] = 20,
    only: Annotated[
        list[str] | None, typer.Option(help="Commands that start so, such as 'export mot'.")
    ] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--on", help="Inputs whose name has this, such as 4K.")
    ] = None,
) -> None:
    """Time the commands. Numba compiles on first use, so after a change run this twice."""
    say(f"{'Input':<18}{'Wall s':>7}{'CPU s':>7}{'MB':>6}  Command")
    for name, make, commands in cases(small, large, seconds, minutes):
        chosen = [one for one in commands if one.startswith(tuple(only or [""]))]
        if chosen and any(part in name for part in inputs or [""]):
            with TemporaryDirectory() as folder, chdir(folder):
                make()
                for command in chosen:
                    wall, cpu, megabytes = cost(command)
                    shown = command.removesuffix(" --site site").partition(" --truth")[0]
                    say(f"{name:<18}{wall:7.1f}{cpu:7.1f}{megabytes:6.0f}  {shown}")


if __name__ == "__main__":
    typer.run(main)
