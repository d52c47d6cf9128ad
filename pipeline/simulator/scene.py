"""One camera's view of scripted walkers, as pixels and as truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.simulator.backdrops import backdrop, concrete
from pipeline.simulator.figure import AVERAGE_HEIGHT, figure
from pipeline.simulator.grain import Field
from pipeline.simulator.outfits import Outfit, varied_outfits
from pipeline.simulator.painting import paint
from pipeline.simulator.walker import Ground, Route, Walker
from pipeline.video.frame import Frame
from pipeline.video.pixels import Pixels, Size

_BOX_ASPECT = 0.4  # one width for all strides and headings, as pedestrian datasets have it
_LEAST_VISIBLE = 0.5
_NOISE_SHIFTS = 64

type _Box = tuple[float, float, float, float]  # left, top, width, height


@dataclass(frozen=True)
class Lighting:
    """How a camera sees colours.

    Attributes:
        gain: Multiplies red, green and blue.
        side: Where the light comes from, from -1 (left) to 1 (right).
        noise: The sensor noise's standard deviation, in levels of 255.
    """

    gain: tuple[float, float, float] = (1.0, 1.0, 1.0)
    side: float = -0.6
    noise: float = 1.5


@dataclass(frozen=True)
class Occluder:
    """A pillar or a wall, in pixels. It hides those whose feet are above its `bottom`.

    By default it spans the frame's height and hides everyone.
    """

    left: float
    right: float
    top: float = 0.0
    bottom: float = math.inf


class _Person(NamedTuple):
    id: int
    route: Route
    outfit: Outfit
    textures: Field


class Scene:
    """Walkers in front of a fixed camera. Any moment can be asked for, in any order.

    People look larger lower in the frame (see `ground.person_height`). At the default size, feet
    on rows 220 to 350 give heights of 100 to 190 pixels.

    Args:
        walkers: Who is there, and where.
        occluders: What they can pass behind.
        lighting: The camera's colour cast and noise.
        size: Width and height of the frames.
        background: plaza, hall or garden.
        seed: Decides the background's texture and the noise.

    >>> standing = Walker(1, [(0, 320, 320)])
    >>> passing = Walker(2, [(0, 100, 280), (4, 540, 280)])
    >>> scene = Scene([standing, passing])
    >>> scene.render(2.0).shape
    (360, 640, 3)
    >>> ids, boxes, visible = scene.boxes(2.0)
    >>> ids[visible < 0.5].tolist()
    [2]
    """

    def __init__(
        self,
        walkers: Sequence[Walker],
        occluders: Sequence[Occluder] = (),
        lighting: Lighting | None = None,
        size: Size = (640, 360),
        background: str = "plaza",
        seed: int = 0,
    ) -> None:
        self.size = size
        self.ground = Ground(*size)
        self._occluders = occluders
        self._lighting = lighting or Lighting()
        self._seed = seed
        width, height = size
        random = np.random.default_rng(seed)
        gain = np.array(self._lighting.gain, np.float32)
        self._backdrop = _levels(gain * backdrop(background, self.ground, random))
        self._concrete = _levels(gain * concrete((height, width), random))
        noise = random.standard_normal((height + _NOISE_SHIFTS, width + _NOISE_SHIFTS, 1))
        self._noise = _levels(128 + self._lighting.noise * noise).repeat(3, axis=2)
        usual = varied_outfits(max((each.id for each in walkers if not each.outfit), default=0))
        self._people = []
        for walker in walkers:
            outfit = walker.outfit or usual[walker.id - 1]
            route = Route(walker, self.ground)
            self._people.append(_Person(walker.id, route, outfit, gain * outfit.textures()))

    def render(self, time: float) -> Pixels:
        """The (height, width, 3) uint8 picture at `time` seconds."""
        canvas = self._backdrop.copy()
        for thing, box in self._far_to_near(time):
            if isinstance(thing, Occluder):
                canvas[_region(box)] = self._concrete[_region(box)]
                continue
            pose, feet = thing.route.pose(time), thing.route.feet(time)
            cones, scale = figure(thing.outfit, pose), box[3] / AVERAGE_HEIGHT
            light_side = float(self._lighting.side)
            paint(canvas, cones, thing.textures, feet, scale, pose.heading, light_side)
        moment = np.random.default_rng([self._seed, abs(round(1000 * time))])
        top, left = moment.integers(_NOISE_SHIFTS, size=2)
        noise = self._noise[top : top + self.size[1], left : left + self.size[0]]
        cv2.addWeighted(canvas, 1, noise, 1, -128, dst=canvas)
        return canvas

    def boxes(self, time: float) -> tuple[NDArray[np.int64], np.ndarray, np.ndarray]:
        """Who is at least partly within the frame at `time`, hidden or not, in order of id.

        Returns:
            (n,) ids; (n, 4) whole-body boxes as left, top, width, height; and (n,) shares of
            each box that are in the frame and behind neither an occluder nor a nearer box.
        """
        covered = np.zeros(self.size[::-1], bool)
        found = []
        for thing, box in reversed(self._far_to_near(time)):
            region = covered[_region(box)]
            if isinstance(thing, _Person) and region.size:
                left, top, right, bottom = _edges(box)
                free = region.size - np.count_nonzero(region)
                found.append((thing.id, *box, free / ((right - left) * (bottom - top))))
            region[:] = True
        table = np.array(sorted(found)).reshape(-1, 6)
        return table[:, 0].astype(np.int64), table[:, 1:5], table[:, 5]

    def frames(self, seconds: float, fps: float) -> Iterator[Frame]:
        """The first `seconds`, as a source would give them."""
        for index in range(round(seconds * fps)):
            yield Frame.from_array(self.render(index / fps), index + 1, index / fps)

    def truth(self, seconds: float, fps: float) -> NDArray[np.float64]:
        """(n, 7) MOTChallenge rows for `frames`.

        Someone wholly hidden has no row. Someone less than half visible has the score 0, which
        tells an evaluation to ignore the row.
        """
        blocks = [np.empty((0, 7))]
        for index in range(round(seconds * fps)):
            ids, boxes, visible = self.boxes(index / fps)
            numbers = np.full(len(ids), index + 1)
            rows = np.column_stack([numbers, ids, boxes.round(2), visible >= _LEAST_VISIBLE])
            blocks.append(rows[visible > 0])
        return np.concatenate(blocks)

    def _far_to_near(self, time: float) -> list[tuple[_Person | Occluder, _Box]]:
        things: list[tuple[float, _Person | Occluder, _Box]] = []
        for person in self._people:
            if person.route.is_present(time):
                x, y = person.route.feet(time)
                height = person.outfit.stature * self.ground.person_height(y)
                width = _BOX_ASPECT * height
                things.append((y, person, (x - width / 2, y - height, width, height)))
        for each in self._occluders:
            height = min(each.bottom, self.size[1]) - each.top
            things.append(
                (each.bottom, each, (each.left, each.top, each.right - each.left, height))
            )
        return [(thing, box) for _, thing, box in sorted(things, key=lambda entry: entry[0])]


def _edges(box: _Box) -> tuple[int, int, int, int]:
    left, top, width, height = box
    return round(left), round(top), round(left + width), round(top + height)


def _region(box: _Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(edge, 0) for edge in _edges(box))
    return slice(top, bottom), slice(left, right)


def _levels(colours: np.ndarray) -> Pixels:
    return colours.round().clip(0, 255).astype(np.uint8)
