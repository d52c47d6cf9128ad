"""GOG: Gaussians of Gaussians (Matsukawa et al., CVPR 2016).

Each 5×5 patch is summed up by a Gaussian of its pixels' height, gradients and colour, and each
strip by a Gaussian of its patches, weighted towards the middle column. Neighbouring patch rows
sit side by side in lanes.
"""

import math
from functools import cache

import numpy as np

from reid.features import colour
from reid.features.base import HEIGHT, Feature
from reid.features.compiled import exact_kernel, fast_kernel
from reid.features.gaussians import embed, fit_gaussian, pool_rows, row_shares
from reid.features.lanes import LANES, aligned_zeros, in_lanes

PATCH = 5  # pixels a side; patches are centred on every other row and column
MAP_ROWS = HEIGHT // 2
GROUPS = MAP_ROWS // LANES
ORIENTATIONS = 4
SHAPE_PLANES = 1 + ORIENTATIONS  # height and gradients, which every colour space shares
LEAST_PATCH_TRACE = 0.01
LEAST_STRIP_TRACE = 1e-6  # only keeps a strip of identical patches finite


class GOG(Feature):
    """GOG on RGB: 1,081 values a strip, 6,486 at the default settings.

    The settings are those of `Feature`; its authors use `strips=7, overlap=True`. The vectors
    are meant to be centred and scaled as `centred_blocks` says, which a matcher does.

    >>> GOG().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 6486)
    """

    _channels: tuple[int, ...] = (3,)  # of each colour space

    @property
    def centred_blocks(self) -> tuple[int, ...]:
        return tuple(self.strips * _triangle(_strip_size(count)) for count in self._channels)

    def describe(self, image: np.ndarray) -> np.ndarray:
        rows, weights = self._strip_rows(spread=False), _column_weights(self.width)
        shares = row_shares((rows[:, 0] + 1) // 2, rows[0, 1] // 2, MAP_ROWS)
        size = _strip_size(max(self._channels))
        pixels = np.zeros((1 + SHAPE_PLANES + 3, self.width + 4, 2, MAP_ROWS + 2), np.float32)
        _place(_shape_planes(image), pixels)
        gaussians = np.zeros((len(self._channels), self.strips, size, size), np.float32)
        for planes, strips in zip(self._colour_spaces(image), gaussians, strict=True):
            _place(planes, pixels[1 + SHAPE_PLANES :])
            _fit_strips(pixels[: 1 + SHAPE_PLANES + len(planes)], weights, shares, strips)
        vectors = _embed_strips(gaussians.reshape(-1, size, size))
        blocks = vectors.reshape(len(self._channels), self.strips, -1)
        return np.concatenate(list(map(_unpadded, blocks, self._channels, strict=True)), axis=None)

    def _colour_spaces(self, image: np.ndarray) -> list[np.ndarray]:
        return [colour.rgb(image)]


class GOGFusion(GOG):
    """GOG on RGB, Lab, HSV and normalised RG, in its authors' seven strips: 27,622 values.

    >>> GOGFusion().centred_blocks
    (7567, 7567, 7567, 4921)
    """

    _channels = (3, 3, 3, 2)

    def __init__(
        self, strips: int = 7, overlap: bool = True, width: int = 48, n_jobs: int | None = None
    ) -> None:
        super().__init__(strips, overlap, width, n_jobs)

    def _colour_spaces(self, image: np.ndarray) -> list[np.ndarray]:
        rgb, lab = colour.rgb(image), colour.lab(image) / 100
        lab[1:] += 0.5
        return [rgb, lab, colour.hsv(image), rgb[:2] / np.maximum(rgb.sum(axis=0), 1 / 255)]


def _triangle(size: int) -> int:
    return size * (size + 1) // 2


def _strip_size(channels: int) -> int:
    """The side of a strip's matrix: one more than the length of a patch's vector."""
    return _triangle(SHAPE_PLANES + channels + 1) + 1


@cache
def _column_weights(width: int) -> np.ndarray:
    """Each patch column's weight, shape (columns, 1, LANES)."""
    columns = np.arange(1, (width + 1) // 2 + 1)
    weights = np.exp(-0.5 * (4 * columns / len(columns) - 2) ** 2)
    return np.tile(weights.astype(np.float32)[:, None, None], LANES)


def _unpadded(vectors: np.ndarray, channels: int) -> np.ndarray:
    """Drop the zero coordinates that let a smaller Gaussian be embedded beside larger ones.

    They touch the rest only through the determinant, so the trace is set to zero again.
    """
    diagonal = np.cumsum(np.arange(1, _strip_size(channels) + 1)) - 1
    vectors[:, diagonal] -= vectors[:, diagonal].mean(axis=1, keepdims=True)
    return vectors[:, : diagonal[-1] + 1]


def _shape_planes(image: np.ndarray) -> np.ndarray:
    """Ones, which mark the inside of the image; then the height and four oriented gradients."""
    luma = np.zeros((HEIGHT + 2, image.shape[1] + 2), np.float32)
    luma[1:-1, 1:-1] = (np.rint(colour.luma(image)) - 16) / 235
    across, up = luma[1:-1, 2:] - luma[1:-1, :-2], luma[:-2, 1:-1] - luma[2:, 1:-1]
    return _oriented(np.sqrt(across * across + up * up), np.arctan2(across, up))


@exact_kernel
def _oriented(magnitude: np.ndarray, angle: np.ndarray) -> np.ndarray:
    height, width = angle.shape
    planes = np.zeros((1 + SHAPE_PLANES, height, width))
    for y in range(height):
        for x in range(width):
            planes[0, y, x], planes[1, y, x] = 1.0, (y + 1) / height
            place = (angle[y, x] / (2 * math.pi) + 1.5) * ORIENTATIONS
            lower = int(place)
            planes[2 + lower % ORIENTATIONS, y, x] = magnitude[y, x] * (lower + 1 - place)
            planes[2 + (lower + 1) % ORIENTATIONS, y, x] = magnitude[y, x] * (place - lower)
    return planes


def _place(planes: np.ndarray, pixels: np.ndarray) -> None:
    """Copy into [plane, x, y % 2, y // 2] inside a border, so that patch rows lie side by side."""
    halves = planes.reshape(len(planes), MAP_ROWS, 2, -1)
    pixels[: len(planes), 2:-2, :, 1:-1] = halves.transpose(0, 3, 2, 1)


@fast_kernel
def _embed_patches(pixels: np.ndarray, top: int, patches: np.ndarray) -> None:
    """Fill `patches` [column, entry, lane] with the vectors of LANES patch rows from `top` on."""
    size, area = len(pixels), np.int64(PATCH * PATCH)
    planes, vectors = in_lanes(pixels), in_lanes(patches)
    samples, weights = in_lanes(aligned_zeros(area, size)), in_lanes(aligned_zeros(area, size))
    gaussian = in_lanes(aligned_zeros(size + 1, size + 1))
    for column in range(len(patches)):
        for sample in range(area):
            x, down = 2 * column + sample // PATCH, sample % PATCH
            weights[sample, 0] = planes[0, x, down % 2, top + down // 2]
            for axis in range(1, size):
                samples[sample, axis - 1] = planes[axis, x, down % 2, top + down // 2]
        fit_gaussian(samples, weights, area, size, np.bool_(True), gaussian)
        embed(gaussian, size, LEAST_PATCH_TRACE, vectors, column)


@fast_kernel
def _fit_strips(
    pixels: np.ndarray, column_weights: np.ndarray, shares: np.ndarray, strips: np.ndarray
) -> None:
    """Fill `strips` [strip, column, row] with the Gaussian of each strip's patch vectors."""
    columns, size = len(column_weights), len(pixels) * (len(pixels) + 1) // 2 + 1
    patches = aligned_zeros(columns, size)
    rows = aligned_zeros(GROUPS * size, size).reshape(GROUPS, size, size, LANES)
    for group in range(GROUPS):
        _embed_patches(pixels, group * LANES, patches)
        weights = in_lanes(column_weights)
        fit_gaussian(
            in_lanes(patches), weights, columns, size, np.bool_(False), in_lanes(rows[group])
        )
    pool_rows(rows, shares, strips)


@fast_kernel
def _embed_strips(strips: np.ndarray) -> np.ndarray:
    count, size, _ = strips.shape
    length = size * (size + 1) // 2
    gaussian, embedded = aligned_zeros(size + 1, size + 1), aligned_zeros(np.int64(1), length)
    vectors = np.empty((count, length), np.float32)
    for first in range(0, count, LANES):
        for column in range(size):
            for row in range(column, size):
                for lane in range(LANES):
                    gaussian[column, row, lane] = strips[(first + lane) % count, column, row]
        embed(in_lanes(gaussian), size, LEAST_STRIP_TRACE, in_lanes(embedded), np.int64(0))
        for lane in range(min(LANES, count - first)):
            for entry in range(length):
                vectors[first + lane, entry] = embedded[0, entry, lane]
    return vectors
