"""Training windows, made on the training device from a bank of patches.

Places are measured from a patch's centre, in heights of the box that it was cut around. A person
is (centre x, centre y, width, height), with a width of 0 where it is unknown.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from detection.refiner import ASPECT, COLUMNS, PERSON_ROWS, ROWS

PATCH_ROWS, PATCH_COLUMNS, PATCH_PERSON_ROWS = 128, 96, 64
WRONG_IOU, RIGHT_IOU = 0.3, 0.55


class Bank(NamedTuple):
    """Patches around people, and then patches of background."""

    patches: Tensor  # (n, 3, PATCH_ROWS, PATCH_COLUMNS) uint8
    people: Tensor  # (n, k, 4); the first is the one in the middle, and spare rows are far away
    ignored: Tensor  # (n, k): neither a good example nor background
    person_count: int


class Windows(NamedTuple):
    pixels: Tensor  # (n, 3, ROWS, COLUMNS), from 0 to 1
    is_person: Tensor  # from 0 to 1, by overlap
    weight: Tensor
    corrections: Tensor  # (n, 4): shift across and down in heights, log width and log height
    known: Tensor  # (n, 4): which corrections count


def draw_windows(bank: Bank, rows: Tensor) -> Windows:
    """A window from each of these patches: moved, crowded, partly hidden and recoloured."""
    on_person = rows < bank.person_count
    spread = torch.where(_chance(rows, 0.3), 3.2, 1.0)[:, None]
    x, y, log_scale = (_normal(rows, 3) * spread * rows.new_tensor([6, 5, 10]) / 100).T
    scale = log_scale.clamp(-0.9, 0.6).exp()
    across, down = _places(rows)
    tilt, stretch = (0.05 * _normal(rows, 2)).T
    stretch = (1.6 * stretch).exp() * torch.where(_chance(rows, 0.5), -1, 1)
    across_patch = _each(x) + _each(scale) * (across * _each(stretch) + _each(tilt) * down)
    down_patch = _each(y) + _each(scale) * down
    pixels = _read(bank, rows, across_patch, down_patch)
    pixels = _lengthen_coats(bank, rows, pixels, across_patch, down_patch)
    people = bank.people[rows].clone()
    people[..., 0] = (people[..., 0] - x[:, None]) / stretch[:, None]
    people[..., 1] -= y[:, None]
    people[..., 2] /= stretch.abs()[:, None]
    people /= scale[:, None, None]

    pixels, stranger, is_real, cover = _add_stranger(bank, rows, pixels)
    trunks = (across[0, 0] - people[..., :1]).abs() < 0.15 * people[..., 3:]
    hidden = (cover[:, None, 10:-10].mean(2) * trunks).sum(2) / (trunks.sum(2) + 1e-3)
    ignored = torch.cat([bank.ignored[rows] | (hidden > 0.6), ~is_real[:, None]], 1)
    people = torch.cat([people, stranger[:, None]], 1)
    overlaps = _overlaps(people) * torch.cat([hidden < 0.9, is_real[:, None]], 1)
    overlap, nearest = overlaps.max(1)
    each = torch.arange(len(rows), device=rows.device)
    person, unsure = people[each, nearest], ignored[each, nearest] & (overlap > WRONG_IOU)
    # A crop may show others beside its person, who have no box.
    beside = (people[:, 0, 0].abs() > 0.17) & (log_scale.abs() < 0.35) & (overlap < RIGHT_IOU)
    unsure |= on_person & (people[:, 0, 2] == 0) & beside
    sizes = (person[:, 2:] / person.new_tensor([ASPECT, 1])).clamp(min=1e-3).log()
    known = ((overlap > WRONG_IOU) & ~unsure)[:, None].repeat(1, 4)
    known[:, 2] &= person[:, 2] > 0
    return Windows(
        _degrade(_cut_off(_hide_legs(bank, rows, pixels))),
        ((overlap - WRONG_IOU) / (RIGHT_IOU - WRONG_IOU)).clamp(0, 1),
        (~unsure).float(),
        torch.cat([person[:, :2], sizes], 1),
        known,
    )


def _overlaps(people: Tensor) -> Tensor:
    """IoU with the window's own person, taking everyone to be equally slim."""
    sides = people[..., 3:] * people.new_tensor([ASPECT, 1])
    own = people.new_tensor([ASPECT, 1]) / 2
    high, low = people[..., :2] + sides / 2, people[..., :2] - sides / 2
    shared = (high.minimum(own) - low.maximum(-own)).clamp(min=0).prod(-1)
    return shared / (sides.prod(-1) + ASPECT - shared)


def _lengthen_coats(bank: Bank, rows: Tensor, pixels: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Stretch the trunk down over the legs: few of the photographs show long coats."""
    hem = _each(_uniform(rows, 0.2, 0.45))
    coat = _soft(0.125 + 0.08 * y - x.abs()) * _soft(hem - y) * _soft(y + 0.2)
    x, y = x / (1.1 + y.clamp(min=0)), -0.2 + 0.25 * (y + 0.2)
    return _paste(pixels, _chance(rows, 0.12), coat, bank, rows, x, y)


def _add_stranger(bank: Bank, rows: Tensor, pixels: Tensor) -> tuple[Tensor, ...]:
    """Put someone in front. Background is pasted in the same shape, so the seam is no clue."""
    pasted, is_real = _chance(rows, 0.4), _chance(rows, 0.55)
    others = torch.where(is_real, torch.randint_like(rows, bank.person_count), _scenery(bank, rows))
    height = _uniform(rows, -0.05, 0.45).exp()
    x = _uniform(rows, 0.1, 0.5) * torch.where(_chance(rows, 0.5), -1, 1)
    y = (height - 1) * _uniform(rows, 0.2, 0.9) + 0.04 * _normal(rows, 1)[:, 0]
    across, down = _places(rows)
    across, down = (across - _each(x)) / _each(height), (down - _each(y)) / _each(height)
    half_width = 0.075 + 0.085 * _soft((down + 0.33) / 3) - 0.06 * down.clamp(min=0)
    cover = _soft(half_width - across.abs()) * _soft(0.51 - down.abs()) * _each(pasted)
    stranger = torch.stack([x, y, bank.people[others, 0, 2] * height, height], 1)
    pixels = _paste(pixels, pasted, cover, bank, others, across, down)
    return pixels, stranger, is_real & pasted, cover


def _hide_legs(bank: Bank, rows: Tensor, pixels: Tensor) -> Tensor:
    """Put a desk, a hedge or a sign in front."""
    across, down = _places(rows)
    top, middle, reach = (_uniform(rows, *span) for span in ((0, 0.45), (-0.3, 0.3), (0.15, 0.8)))
    cover = _soft(down - _each(top)) * _soft(_each(reach) - (across - _each(middle)).abs())
    x, y = (0.6 * places.expand_as(cover) for places in (across, down))
    return _paste(pixels, _chance(rows, 0.13), cover, bank, _scenery(bank, rows), x, y)


def _cut_off(pixels: Tensor) -> Tensor:
    """End the frame inside the window. Its last pixels repeat, as they do when detecting."""
    for axis, length, chance, low, high in (
        (2, ROWS, 0.14, 0.52, 0.2),
        (3, COLUMNS, 0.08, 0.5, 0.5),
    ):
        first = _chance(pixels, chance / 2) * _uniform(pixels, 0, high) * length
        last = (1 - _chance(pixels, chance) * _uniform(pixels, 0, 1 - low)) * length
        index = torch.arange(length, device=pixels.device).clamp(first[:, None], last[:, None])
        index = index.long()[:, None].unsqueeze(5 - axis)
        pixels = pixels.gather(axis, index.expand_as(pixels))
    return pixels


def _degrade(pixels: Tensor) -> Tensor:
    def draw(low: float, high: float) -> Tensor:
        return _each(_uniform(pixels, low, high))[:, None]

    def sometimes(chance: float) -> Tensor:
        return _each(_chance(pixels, chance))[:, None]

    pixels = torch.where(sometimes(0.25), pixels.roll(1, 1), pixels)
    pixels = torch.where(sometimes(0.25), pixels.flip(1), pixels)
    pixels = pixels.mean(1, keepdim=True).lerp(pixels, draw(0.3, 1.5) * ~sometimes(0.12))
    pixels = pixels * (0.07 * _normal(pixels, 3)).exp()[..., None, None]
    pixels = (pixels.clamp(1e-4, 1).log() * draw(-0.55, 0.55).exp()).exp()
    pixels = torch.where(sometimes(0.04), 1 - pixels, pixels)  # pale clothes are rare
    pixels = pixels * draw(-0.7, 0.3).exp() + draw(-0.08, 0.18)
    blurred = functional.avg_pool2d(pixels, 3, 1, 1, count_include_pad=False)
    pixels = pixels.lerp(blurred, draw(-0.5, 1))
    return (pixels + draw(0, 0.17) ** 2 * torch.randn_like(pixels[:, :1])).clamp(0, 1)


def _paste(
    pixels: Tensor, chosen: Tensor, cover: Tensor, bank: Bank, rows: Tensor, x: Tensor, y: Tensor
) -> Tensor:
    """Blend other patches into the chosen windows, in place."""
    at = chosen.nonzero()[:, 0]
    pixels[at] = pixels[at].lerp(_read(bank, rows[at], x[at], y[at]), cover[at, None])
    return pixels


def _read(bank: Bank, rows: Tensor, x: Tensor, y: Tensor) -> Tensor:
    grid = torch.stack([x / PATCH_COLUMNS, y / PATCH_ROWS], -1) * 2 * PATCH_PERSON_ROWS
    return (
        functional.grid_sample(bank.patches[rows].float(), grid, "bilinear", "border", False) / 255
    )


def _places(like: Tensor) -> tuple[Tensor, Tensor]:
    """Where each pixel of a window is, across and down: (1, ROWS, COLUMNS) each."""
    down, across = ((torch.arange(n, device=like.device) - (n - 1) / 2) for n in (ROWS, COLUMNS))
    down, across = torch.meshgrid(down / PERSON_ROWS, across / PERSON_ROWS, indexing="ij")
    return across[None], down[None]


def _scenery(bank: Bank, like: Tensor) -> Tensor:
    return torch.randint_like(like, bank.person_count, len(bank.patches))


def _soft(inside: Tensor) -> Tensor:
    return torch.sigmoid(inside * 110)


def _each(values: Tensor) -> Tensor:
    return values[:, None, None]


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return torch.rand(len(like), device=like.device) * (high - low) + low


def _chance(like: Tensor, chance: float) -> Tensor:
    return _uniform(like, 0, 1) < chance


def _normal(like: Tensor, columns: int) -> Tensor:
    return torch.randn(len(like), columns, device=like.device)
