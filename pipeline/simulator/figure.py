"""A jointed human figure, as a list of rounded cones seen from the camera.

Places on the body are (forward, sideways, up) in metres, for a person of average height.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.simulator.outfits import Material, Outfit
from pipeline.simulator.painting import Cone

AVERAGE_HEIGHT = 1.75

_THIGH, _SHIN, _UPPER_ARM, _FOREARM = 0.43, 0.42, 0.28, 0.24
_ANKLE_HEIGHT = 0.075
_TILT = 0.2  # the camera looks down, so what is nearer shows lower

type Point = tuple[float, float, float]


class Pose(NamedTuple):
    heading: float  # radians: 0 faces the camera, π/2 faces right
    phase: float  # radians through a cycle of two steps
    swing: float  # 0 standing, 1 in full stride


def figure(outfit: Outfit, pose: Pose) -> NDArray[np.float64]:
    """(n, len(Cone)) cones, farthest first, in metres right of and below the feet."""
    body = _Body(outfit, pose)
    far = 1 if math.sin(pose.heading) > 0 else -1
    drop = min(_leg_joints(pose, side)[2][2] for side in (far, -far))
    hip_height = _ANKLE_HEIGHT - drop
    legs = sorted((far, -far), key=lambda side: body.nearness(_leg_joints(pose, side)[1]))

    body.cones.append(Cone(-0.12, 0, 0.12, 0, 0.09, 0.09, Material.SHADOW, blur=0.2, opacity=0.4))
    body.lift = hip_height
    body.add_arm(far)
    for side in legs:
        body.add_leg(side)
    body.add_trunk()
    body.add_arm(-far)
    return np.array(body.cones)


def _hang(start: Point, length: float, angle: float, outward: float = 0.0) -> Point:
    """The end of a limb that swings `angle` radians forward of straight down."""
    forward, sideways, up = start
    return forward + length * math.sin(angle), sideways + outward, up - length * math.cos(angle)


def _leg_joints(pose: Pose, side: int) -> tuple[Point, Point, Point, float]:
    """Hip, knee and ankle, measured from the pelvis, and the slope of the shin."""
    phase = pose.phase + side * math.pi / 2
    thigh = pose.swing * (0.29 * math.sin(phase) + 0.12) + (1 - pose.swing) * 0.07 * side
    shin = thigh - 0.06 - 0.85 * pose.swing * max(0.0, math.cos(phase + 0.3)) ** 2
    hip = (0.0, 0.085 * side, 0.0)
    knee = _hang(hip, _THIGH, thigh, 0.01 * side)
    return hip, knee, _hang(knee, _SHIN, shin, 0.02 * side * (1 - pose.swing)), shin


class _Body:
    """Collects the cones of one pose. Heights are given from the pelvis, which is at `lift`."""

    def __init__(self, outfit: Outfit, pose: Pose) -> None:
        self.cones: list[Cone] = []
        self.lift = 0.0
        self._outfit = outfit
        self._pose = pose
        self._sin, self._cos = math.sin(pose.heading), math.cos(pose.heading)

    def nearness(self, point: Point) -> float:
        return point[0] * self._cos - point[1] * self._sin

    def add_leg(self, side: int) -> None:
        hip, knee, ankle, shin = _leg_joints(self._pose, side)
        pitch = 0.7 * shin if abs(shin) > 0.1 else 7 * shin * abs(shin)
        heel = _hang(ankle, 0.04, pitch - 0.5)
        toe = _hang(heel, 0.17, pitch + math.pi / 2, 0.03 * side)
        self._add(heel, toe, 0.048, 0.036, Material.SHOE)
        self._add(knee, ankle, 0.068, 0.05, Material.TROUSERS, rows=(0.5, 1), cap=0.4)
        self._add(hip, knee, 0.094, 0.067, Material.TROUSERS, rows=(0, 0.5))

    def add_arm(self, side: int) -> None:
        swing = self._pose.swing * math.sin(self._pose.phase - side * math.pi / 2)
        shoulder = (0.0, 0.175 * side * self._outfit.girth, 0.445)
        elbow = _hang(shoulder, _UPPER_ARM, 0.3 * swing - 0.08, 0.04 * side)
        wrist = _hang(elbow, _FOREARM, 0.42 * swing + 0.25, 0.005 * side)
        fingers = _hang(wrist, 0.09, 0.42 * swing + 0.3, -0.01 * side)
        self._add(wrist, fingers, 0.033, 0.031, Material.SKIN)
        if self._outfit.short_sleeves:
            cuff = _hang(shoulder, 0.17, 0.3 * swing - 0.08, 0.025 * side)
            self._add(elbow, wrist, 0.042, 0.029, Material.SKIN)
            self._add(shoulder, elbow, 0.046, 0.042, Material.SKIN)
            self._add(shoulder, cuff, 0.058, 0.056, Material.SLEEVE, rows=(0, 0.3))
        else:
            self._add(elbow, wrist, 0.05, 0.038, Material.SLEEVE, rows=(0.5, 1), cap=0.5)
            self._add(shoulder, elbow, 0.058, 0.05, Material.SLEEVE, rows=(0, 0.5))

    def add_trunk(self) -> None:
        outfit, from_behind = self._outfit, self._cos < 0
        extras = []
        if outfit.long_hair:
            extras.append(((-0.03, 0, 0.7), (-0.07, 0, 0.54), 0.088, 0.075, Material.HAIR))
        if outfit.backpack:
            extras.append(((-0.17, 0, 0.38), (-0.18, 0, 0.2), 0.11, 0.125, Material.BAG))
        for extra in () if from_behind else extras:
            self._add(*extra)
        hips, waist = self._breadth(0.18, 0.135), self._breadth(0.172, 0.132)
        chest = self._breadth(0.19, 0.138)
        self._add((-0.01, 0, 0.06), (-0.01, 0, -0.06), waist, hips, Material.TROUSERS, cap=0.45)
        self._add((0.02, 0, 0.63), (0.0, 0, 0.54), 0.05, 0.056, Material.SKIN)
        self._add((0, 0, 0.41), (0, 0, 0.3), chest, waist, Material.TORSO, (0, 0.7), 0.15 / chest)
        self._add((0, 0, 0.28), (0, 0, -0.03), waist, hips, Material.TORSO, (0.45, 1), cap=0.15)
        head = self._breadth(0.082, 0.098) / outfit.girth
        self._add((0.015, 0, 0.73), (0.03, 0, 0.675), head, 0.85 * head, Material.HEAD, cap=1.1)
        for extra in extras if from_behind else ():
            self._add(*extra)

    def _breadth(self, sideways: float, forward: float) -> float:
        """The half-width that an oval cross-section shows to the camera."""
        return math.hypot(sideways * self._cos, forward * self._sin)

    def _add(
        self,
        start: Point,
        end: Point,
        start_radius: float,
        end_radius: float,
        material: Material,
        rows: tuple[float, float] = (0, 1),
        cap: float = 1.0,
    ) -> None:
        girth = self._outfit.girth
        ends = (*self._seen(start), *self._seen(end))
        self.cones.append(
            Cone(*ends, girth * start_radius, girth * end_radius, material, *rows, cap)
        )

    def _seen(self, point: Point) -> tuple[float, float]:
        forward, sideways, up = point
        right = forward * self._sin + sideways * self._cos
        return right, _TILT * self.nearness(point) - up - self.lift
