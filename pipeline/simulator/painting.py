"""Painting textured, shaded cones with soft edges."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from pipeline.simulator.grain import Field
from pipeline.video.pixels import Pixels

_EDGE = 1.5  # pixels over which an outline fades, as through a lens


class Cone(NamedTuple):
    """A tapering stroke with rounded ends. Lengths are in metres."""

    start_x: float
    start_y: float
    end_x: float
    end_y: float
    start_radius: float
    end_radius: float
    material: int
    first_row: float = 0.0  # the stretch of the texture that it wears
    last_row: float = 1.0
    cap: float = 1.0  # the length of the rounded ends, in radii
    blur: float = 0.0
    opacity: float = 1.0


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def paint(
    canvas: Pixels,
    cones: NDArray[np.float64],
    textures: Field,
    feet: tuple[float, float],
    scale: float,
    heading: float,
    light_side: float,
) -> None:
    """Paint (n, len(Cone)) `cones` in order, at `scale` pixels a metre from the pixel `feet`.

    Each is shaded as a cylinder, lit from `light_side` (-1 left, 1 right). Its texture is wrapped
    round it and turned by `heading`, so that a fold stays on its piece of cloth.
    """
    texels = textures.shape[1]
    for index in range(len(cones)):
        cone = cones[index]
        start_x, start_y = feet[0] + scale * cone[0], feet[1] + scale * cone[1]
        end_x, end_y = feet[0] + scale * cone[2], feet[1] + scale * cone[3]
        start_radius, end_radius = scale * cone[4], scale * cone[5]
        texture = textures[int(cone[6])]
        first_row, last_row, cap = cone[7], cone[8], cone[9]
        edge, opacity = _EDGE + scale * cone[10], cone[11]

        length = math.sqrt((end_x - start_x) ** 2 + (end_y - start_y) ** 2) + 1e-6
        axis_x, axis_y = (end_x - start_x) / length, (end_y - start_y) / length
        reach = max(start_radius, end_radius) * max(cap, 1.0) + edge
        left, right = min(start_x, end_x) - reach, max(start_x, end_x) + reach
        top, bottom = min(start_y, end_y) - reach, max(start_y, end_y) + reach
        whole_length = length + cap * (start_radius + end_radius)
        for y in range(max(0, int(top)), min(canvas.shape[0], int(bottom) + 1)):
            for x in range(max(0, int(left)), min(canvas.shape[1], int(right) + 1)):
                along = (x + 0.5 - start_x) * axis_x + (y + 0.5 - start_y) * axis_y
                across = (x + 0.5 - start_x) * axis_y - (y + 0.5 - start_y) * axis_x
                on_axis = min(max(along, 0.0), length)
                radius = start_radius + (end_radius - start_radius) * on_axis / length
                distance = math.sqrt(across**2 + ((along - on_axis) / cap) ** 2)
                cover = min(0.5 + (radius - distance) / edge, 1.0) * opacity
                if cover <= 0:
                    continue
                side = min(max(across / radius, -1.0), 1.0)
                shade = 0.62 + 0.42 * math.sqrt(1 - side * side) + 0.2 * light_side * side * axis_y
                angle = side * (1 + 0.4 * side * side) - heading  # nearly the arcsine
                column = (angle / (2 * math.pi) + 1.5) * texels
                down = min(max((along + cap * start_radius) / whole_length, 0.0), 0.999)
                row = (first_row + (last_row - first_row) * down) * (texels - 1)
                above, before, after = int(row), int(column) % texels, int(column + 1) % texels
                lower, later = row - above, column - int(column)
                for channel in range(3):
                    colour = 0.0
                    for step in range(2):
                        first = texture[above + step, before, channel]
                        second = texture[above + step, after, channel]
                        colour += (first + later * (second - first)) * abs(1 - step - lower)
                    behind = canvas[y, x, channel]
                    canvas[y, x, channel] = min(behind + cover * (shade * colour - behind), 255.0)
