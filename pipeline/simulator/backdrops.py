"""Empty places: a floor in perspective and something level behind it, with nothing upright."""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.simulator.grain import Field, grain
from pipeline.simulator.outfits import Colour
from pipeline.simulator.walker import Ground

_FLOOR_STARTS = 0.48  # of the frame's height
_CONCRETE = (134, 132, 128)


class _Place(NamedTuple):
    wall: Colour
    block: tuple[float, float] | None  # a wall block's width and height in metres; None for a hedge
    floor: Colour
    slab: float  # a floor slab's side in metres


PLACES = {
    "plaza": _Place((176, 158, 138), (0.9, 0.3), (152, 150, 146), 1.2),
    "hall": _Place((186, 190, 186), (3.0, 0.8), (164, 156, 142), 0.8),
    "garden": _Place((118, 138, 104), None, (160, 150, 134), 2.0),
}


def backdrop(name: str, ground: Ground, random: np.random.Generator) -> Field:
    """(height, width, 3) colours of one of the `PLACES`."""
    if name not in PLACES:
        raise ValueError(f"No background is called {name!r}. Use {', '.join(PLACES)}.")
    place = PLACES[name]
    y, x = np.mgrid[: ground.height, : ground.width]
    edge = round(_FLOOR_STARTS * ground.height)
    scale = ground.pixels_per_metre(float(edge))

    if place.block:
        course = (edge - y[:edge]) / (scale * place.block[1])
        wall = _slabs(x[:edge] / (scale * place.block[0]) + course // 1 / 2, course, random)
    else:
        wall = 1 + 0.06 * grain(random, (edge, ground.width), 2.5, 5, 16)
    wall[-round(0.15 * scale) :] *= 0.8
    right, away = ground.metres(x[edge:], y[edge:])
    floor = _slabs((right + 0.4 * away) / place.slab, (away - 0.4 * right) / place.slab, random)

    colours = np.vstack([wall[..., None] * place.wall, floor[..., None] * place.floor])
    colours *= 1 + 0.025 * grain(random, colours.shape, 2, 9, 90)[..., None]
    return np.asarray(cv2.GaussianBlur(colours, (0, 0), 0.7), np.float32)


def concrete(shape: tuple[int, int], random: np.random.Generator) -> Field:
    """(height, width, 3) colours for pillars and walls."""
    brightness = 1 + 0.04 * grain(random, shape, 2, 6, 40)
    return brightness[..., None] * np.array(_CONCRETE, np.float32)


def _slabs(across: np.ndarray, along: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The brightness of unit squares, each with its own tone, between darker joints."""
    tones = random.normal(1, 0.02, (32, 32))
    joints = (across % 1 < 0.025) | (along % 1 < 0.06)
    return tones[(across // 1).astype(int) % 32, (along // 1).astype(int) % 32] - 0.08 * joints
