"""A simulated site: three cameras, and people who walk from one to the next."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.mot.text import write_mot
from pipeline.simulator.outfits import varied_outfits
from pipeline.simulator.scene import Lighting, Scene
from pipeline.simulator.walker import WALKING_SPEED, Ground, Walker
from pipeline.video import VideoWriter

_SIZE = (640, 360)
_FPS = 15
_CAMERAS = {
    "plaza": Lighting(gain=(1.06, 1.03, 0.98), side=-0.8),
    "hall": Lighting(gain=(1.0, 0.9, 0.74), side=0.2),
    "garden": Lighting(gain=(0.76, 0.84, 0.97), side=0.7, noise=2.0),
}
_ROWS = (232, 348)  # where feet may be
_OFF_STAGE = 70  # pixels beyond the frame's sides, where nobody shows
_BETWEEN_CAMERAS = (1.0, 2.5)  # seconds
_LEAST_SPREAD = 0.25  # of the recording, over which people set off even if they cannot finish


@dataclass(frozen=True)
class SimulatedSite:
    """By camera name: the video, and its (n, 7) MOTChallenge truth with site-wide person ids."""

    videos: dict[str, Path]
    truth: dict[str, NDArray[np.float64]]
    fps: float


def simulate_site(
    folder: str | os.PathLike[str],
    people: int = 8,
    seconds: float = 32.0,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> SimulatedSite:
    """Write <camera>.mp4 and <camera>-truth.txt for the cameras plaza, hall and garden.

    The cameras start together and do not overlap. Each person crosses all three, one after
    another, which takes about 24 seconds; a shorter recording stops in the middle.

    Args:
        folder: Made if it is missing.
        people: How many people there are.
        seconds: The length of each video.
        seed: The same seed gives the same site.
        progress: Called with the frames done and the frames in all.
    """
    if people < 0 or not 1 / _FPS <= seconds < math.inf:
        raise ValueError(
            f"Cannot simulate {people} people for {seconds} seconds: "
            "give 0 or more people and at least a tenth of a second."
        )
    walkers = _plan(people, seconds, seed)
    site = SimulatedSite({}, {}, _FPS)
    length = round(seconds * _FPS)
    for index, (camera, lighting) in enumerate(_CAMERAS.items()):
        scene = Scene(walkers[index], (), lighting, _SIZE, camera, seed + index)
        site.videos[camera] = Path(folder, f"{camera}.mp4")
        with VideoWriter(site.videos[camera], _FPS, _SIZE) as writer:
            for frame in scene.frames(seconds, _FPS):
                writer.write(frame.rgb())
                if progress:
                    progress(index * length + frame.number, len(_CAMERAS) * length)
        site.truth[camera] = scene.truth(seconds, _FPS)
        write_mot(Path(folder, f"{camera}-truth.txt"), site.truth[camera])
    return site


def _plan(people: int, seconds: float, seed: int) -> list[list[Walker]]:
    """Each camera's walkers. The cameras form a ring, which people go round in both directions."""
    random = np.random.default_rng(seed)
    walkers: list[list[Walker]] = [[] for _ in _CAMERAS]
    for index, outfit in enumerate(varied_outfits(people, seed)):
        direction = 1 if index % 2 else -1
        speed = WALKING_SPEED * random.uniform(0.92, 1.12)
        visits = [_crossing(direction, speed, random) for _ in _CAMERAS]
        for earlier, later in pairwise(visits):
            later[:, 0] += earlier[-1, 0] + random.uniform(*_BETWEEN_CAMERAS)
        spare = max(seconds - visits[-1][-1, 0], _LEAST_SPREAD * seconds)
        for step, visit in enumerate(visits):
            visit[:, 0] += spare * index / people
            camera = (index + direction * step) % len(_CAMERAS)
            walkers[camera].append(Walker(index + 1, list(map(tuple, visit)), outfit))
    return walkers


def _crossing(direction: int, speed: float, random: np.random.Generator) -> NDArray[np.float64]:
    """(n, 3) waypoints from time 0, slanting across the view with a bend, at a steady pace."""
    share = np.linspace(0, 1, 9)
    x = np.interp(share, [0, 1], [-_OFF_STAGE, _SIZE[0] + _OFF_STAGE])[::direction]
    start, end = random.uniform(*_ROWS, size=2)
    y = (start + (end - start) * share + random.normal(0, 12) * np.sin(np.pi * share)).clip(*_ROWS)
    legs = np.hypot(*np.diff(Ground(*_SIZE).metres(x, y)))
    return np.column_stack([np.concatenate([[0], legs.cumsum()]) / speed, x, y])
