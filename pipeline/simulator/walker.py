"""A person's scripted way through a scene, and the gait that follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.simulator.figure import AVERAGE_HEIGHT, Pose
from pipeline.simulator.outfits import Outfit

WALKING_SPEED = 1.35  # metres a second

_STRIDE = 1.25  # metres from one step of the left foot to the next
_TURNING_DISTANCE = 0.3
_STOPPING_TIME = 0.25


@dataclass(frozen=True)
class Walker:
    """Someone who moves in straight lines between waypoints.

    Attributes:
        id: The id in the truth, from 1.
        waypoints: (seconds, x, y) of the feet, in pixels and in order of time. The walker is
            absent before the first and after the last. Repeat a place to stand there; with a
            single waypoint the walker stands there throughout.
        outfit: By default each id has its own, the same in every scene.
    """

    id: int
    waypoints: Sequence[tuple[float, float, float]]
    outfit: Outfit | None = None

    def __post_init__(self) -> None:
        times = [time for time, _, _ in self.waypoints]
        if self.id < 1 or not times or np.any(np.diff(times) <= 0):
            raise ValueError(
                f"Walker {self.id} has waypoints at {times}: "
                "give it an id from 1 and at least one waypoint, with rising times."
            )


@dataclass(frozen=True)
class Ground:
    """A level floor, seen from 2.6 m up by a camera whose frames have this size."""

    width: int
    height: int

    @property
    def horizon(self) -> float:
        return 0.2 * self.height

    def pixels_per_metre[Row: (float, np.ndarray)](self, y: Row) -> Row:
        return (y - self.horizon) / 2.6

    def person_height(self, y: float) -> float:
        """The height in pixels of an average person whose feet are on row `y`."""
        return AVERAGE_HEIGHT * self.pixels_per_metre(y)

    def metres(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far right of the camera and how far in front of it the pixels' floor is."""
        scale = self.pixels_per_metre(y)
        return (x - self.width / 2) / scale, 1.8 * self.height / scale


class Route:
    """A walker's place and pose at any time. Steps follow distance, so the feet hardly slide."""

    def __init__(self, walker: Walker, ground: Ground) -> None:
        self._times, self._x, self._y = np.array(walker.waypoints, float).T
        if self._y.min() <= ground.horizon:
            raise ValueError(
                f"Walker {walker.id} reaches row {self._y.min():g}, above the ground: "
                f"keep its feet below row {ground.horizon:g}."
            )
        self._right, self._away = ground.metres(self._x, self._y)
        legs = np.hypot(np.diff(self._right), np.diff(self._away))
        self._walked = np.concatenate([[0], legs.cumsum()])
        self._first_step = 2.4 * walker.id  # so that people walking together are out of step

    def is_present(self, time: float) -> bool:
        return len(self._times) == 1 or self._times[0] <= time <= self._times[-1]

    def feet(self, time: float) -> tuple[float, float]:
        x, y = (float(np.interp(time, self._times, axis)) for axis in (self._x, self._y))
        return x, y

    def pose(self, time: float) -> Pose:
        moments = [time - _STOPPING_TIME, time, time + _STOPPING_TIME]
        before, walked, after = np.interp(moments, self._times, self._walked).tolist()
        # Looking along the path, not along time, keeps the heading while standing.
        nearby = [walked - _TURNING_DISTANCE, walked + _TURNING_DISTANCE]
        right, away = (np.interp(nearby, self._walked, axis) for axis in (self._right, self._away))
        speed = (after - before) / (2 * _STOPPING_TIME)
        return Pose(
            heading=math.atan2(right[1] - right[0], away[0] - away[1]),
            phase=self._first_step + math.tau * walked / _STRIDE,
            swing=min(1.0, 1.5 * speed / WALKING_SPEED),
        )
