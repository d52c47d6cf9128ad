"""What people wear, and the textures that wrap their bodies."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from pipeline.simulator.grain import Field, grain

type Colour = tuple[int, int, int]

TEXELS = 64  # a texture's columns go once round a part, with the front in the middle

_TOPS = (
    (178, 38, 42), (40, 84, 168), (226, 188, 58), (44, 122, 72), (228, 226, 220), (40, 40, 46),
    (222, 116, 40), (112, 58, 142), (62, 168, 178), (220, 132, 166), (112, 76, 48), (34, 46, 90),
)  # fmt: skip
_BOTTOMS = ((44, 62, 102), (32, 32, 36), (150, 128, 92), (70, 72, 78), (74, 100, 142), (70, 48, 38),
            (60, 70, 48))  # fmt: skip
_SKINS = ((226, 180, 150), (200, 150, 114), (156, 108, 76), (104, 70, 50))
_HAIRS = ((28, 24, 22), (62, 42, 28), (104, 72, 40), (40, 32, 28), (150, 118, 70))
_SHOES = ((28, 26, 26), (66, 44, 30), (210, 208, 202), (40, 40, 48))
_PATTERNS = ("plain", "jacket", "stripes", "band", "checks")


class Material(IntEnum):
    TORSO = 0
    SLEEVE = 1
    TROUSERS = 2
    SKIN = 3
    HEAD = 4
    HAIR = 5
    SHOE = 6
    BAG = 7
    SHADOW = 8


@dataclass(frozen=True)
class Outfit:
    """A person's look.

    Attributes:
        pattern: How `trim` is used on the top: plain, jacket, stripes, band or checks.
        backpack: Its colour, or None.
        stature, girth: Height and breadth, as multiples of the average.
    """

    top: Colour = _TOPS[0]
    bottom: Colour = _BOTTOMS[0]
    trim: Colour = _TOPS[4]
    pattern: str = "plain"
    skin: Colour = _SKINS[1]
    hair: Colour = _HAIRS[0]
    shoes: Colour = _SHOES[0]
    backpack: Colour | None = None
    short_sleeves: bool = False
    long_hair: bool = False
    stature: float = 1.0
    girth: float = 1.0

    def __post_init__(self) -> None:
        if self.pattern not in _PATTERNS:
            raise ValueError(f"No pattern is called {self.pattern!r}. Use {', '.join(_PATTERNS)}.")

    def textures(self) -> Field:
        """(materials, TEXELS, TEXELS, 3) colours, in the order of `Material`."""
        random = np.random.default_rng([*self.top, *self.bottom])
        down, around = np.mgrid[0 : 1 : TEXELS * 1j, -1 : 1 : TEXELS * 1j]
        colours = [self.top, self.top, self.bottom, self.skin, self.skin, self.hair, self.shoes]
        colours += [self.backpack or self.top, (0, 0, 0)]
        textures = np.tile(np.array(colours, np.float32)[:, None, None], (1, TEXELS, TEXELS, 1))

        torso, head = textures[Material.TORSO], textures[Material.HEAD]
        trimmed = self._trimmed(down, around)
        torso[trimmed] = 0.25 * torso[trimmed] + 0.75 * np.array(self.trim)
        if self.pattern in ("stripes", "checks"):
            textures[Material.SLEEVE] = torso
        torso[(down < 0.13 - 0.6 * around**2) & (abs(around) < 0.17)] = self.skin
        torso[down > 0.94] *= 0.7
        head[(abs(down - 0.47) < 0.04) & (abs(abs(around) - 0.13) < 0.07)] *= 0.55
        head[(abs(down - 0.77) < 0.025) & (abs(around) < 0.1)] *= 0.7
        head[down < np.interp(abs(around), [0.25, 0.5, 0.7], [0.27, 0.48, 0.8])] = self.hair
        textures[Material.BAG][abs(down - 0.55) < 0.04] *= 0.5

        for material in Material:
            depth = 0.03 if material in (Material.SKIN, Material.HEAD) else 0.09
            folds = grain(random, down.shape, 3.5, 7, 14)[..., None]
            textures[material] += depth * folds * (0.8 * textures[material] + 35)
        return textures.clip(0, 255)

    def _trimmed(self, down: np.ndarray, around: np.ndarray) -> np.ndarray:
        stripes = down * 6 % 1 > 0.6
        return {
            "plain": down < 0,
            "jacket": abs(around) < 0.13,
            "stripes": stripes,
            "band": abs(down - 0.32) < 0.09,
            "checks": stripes & (around * 4 % 1 > 0.4),
        }[self.pattern]


def varied_outfits(count: int, seed: int = 0) -> list[Outfit]:
    """Outfits of which the first 12 differ in the top's colour, and 420 in top, pattern or bottom.

    A larger `count` only adds to the list.
    """
    random = np.random.default_rng(seed)
    tops, bottoms, patterns = (random.permutation(len(of)) for of in (_TOPS, _BOTTOMS, _PATTERNS))

    def any_of(colours: tuple[Colour, ...]) -> Colour:
        return colours[random.integers(len(colours))]

    return [
        Outfit(
            top=(top := _TOPS[tops[index % len(tops)]]),
            bottom=_BOTTOMS[bottoms[index % len(bottoms)]],
            trim=_TOPS[11] if sum(top) > 420 else _TOPS[4],
            pattern=_PATTERNS[patterns[index % len(patterns)]],
            skin=any_of(_SKINS),
            hair=any_of(_HAIRS),
            shoes=any_of(_SHOES),
            backpack=any_of(_BOTTOMS) if random.random() < 0.25 else None,
            short_sleeves=random.random() < 0.3,
            long_hair=random.random() < 0.35,
            stature=random.uniform(0.93, 1.04),
            girth=random.uniform(0.95, 1.12),
        )
        for index in range(count)
    ]
