"""The fast kernels against plain computations."""

import numpy as np
import pytest
from scipy import ndimage

from detection.acf import window
from detection.acf.cascade import scan
from detection.acf.channels import compute_channels
from detection.acf.level import Level
from detection.acf.model import AcfModel
from detection.acf.pyramid import build_pyramid
from detection.halvings import Halvings


def plain_channels(rgb):
    to_xyz = [
        [0.430574, 0.341550, 0.178325],
        [0.222015, 0.706655, 0.071330],
        [0.020183, 0.129553, 0.939180],
    ]
    x, y, z = np.einsum("ij,hwj->ihw", to_xyz, rgb / 255)
    light = np.where(y > (6 / 29) ** 3, 116 * np.cbrt(y) - 16, (29 / 3) ** 3 * y)
    total = x + 15 * y + 3 * z + 1e-35
    u, v = 13 * light * (4 * x / total - 0.197833), 13 * light * (9 * y / total - 0.468331)
    luv = np.stack([light, u + 88, v + 134]) / 270
    down, across = np.gradient(luv, axis=(1, 2))
    strongest = np.hypot(down, across).argmax(0)[None]
    down, across = (np.take_along_axis(one, strongest, 0)[0] for one in (down, across))
    magnitude, position = np.hypot(down, across), np.arctan2(down, across) % np.pi / np.pi * 6
    triangle = 6 - abs(np.arange(-5, 6))
    magnitude /= ndimage.convolve(magnitude, np.outer(triangle, triangle) / 36**2) + 0.005
    below, share = position.astype(int), position % 1
    votes = [
        magnitude * ((below % 6 == k) * (1 - share) + ((below + 1) % 6 == k) * share)
        for k in range(6)
    ]
    planes = np.array([*luv, magnitude, *votes]) * np.reshape(
        [680, 270, 270, 64, *[96] * 6], (10, 1, 1)
    )
    return planes.reshape(10, len(rgb) // 2, 2, -1, 2).mean((2, 4)).clip(0, 255)


def texture(seed, height, width):
    noise = np.random.default_rng(seed).normal(size=(height, width, 3))
    rough = sum(size * ndimage.gaussian_filter(noise, (size, size, 0)) for size in (1, 2, 4, 8))
    return (110 + 60 * rough / rough.std()).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(3))
def test_channels_equal_the_formulas(seed):
    rgb = texture(seed, 40, 54)
    error = abs(compute_channels(rgb) - plain_channels(rgb))
    assert error[:4].max() < 0.8
    # Where two colours' gradients tie, rounding may pick the other's direction.
    assert np.quantile(error[4:], 0.999) < 1.2


def test_a_resampled_level_passes_for_a_computed_one():
    rgb = texture(0, 400, 400)
    resampled = list(build_pyramid(Halvings(rgb), 100, 130))[3].channels
    computed = next(build_pyramid(Halvings(rgb), 100 * 2 ** (3 / 8), 400)).channels
    inner = np.s_[:, 12:-12, 12:-12]
    assert resampled[inner].mean((1, 2)) == pytest.approx(computed[inner].mean((1, 2)), rel=0.06)


def test_every_level_knows_where_its_cells_lie():
    rgb = np.zeros((431, 767, 3), np.uint8)
    rgb[180:260, 500:580] = 255
    levels = list(build_pyramid(Halvings(rgb), 55, 431))
    heights = [level.boxes(level.starts()[:1])[0, 3] for level in levels]
    assert heights == pytest.approx(55 * 2 ** (np.arange(25) / 8), rel=0.03)
    for level in levels:
        row, column = ndimage.center_of_mass(level.channels[0])
        centre = (np.array([column, row]) + 0.5) * level.cell_size + level.origin
        assert (abs(centre - (540, 220)) < 0.2 * level.cell_size).all()


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_the_cascade_equals_walking_each_tree(depth):
    random = np.random.default_rng(depth)
    channels = random.integers(0, 256, (10, 160, 171), np.uint8)  # more than one batch of windows
    nodes = 2**depth - 1
    features = random.integers(0, window.FEATURES, (12, nodes), np.uint16)
    thresholds = random.integers(0, 256, (12, nodes), np.uint8)
    leaves = random.normal(0, 0.5, (12, nodes + 1)).astype(np.float32)
    model = AcfModel(features, thresholds, leaves, np.full(12, -1, np.float32), None, None)
    expected = {}
    for row, column in np.ndindex(65, 78):
        cells, total = channels[:, 2 * row :, 2 * column :][:, :32, :16].ravel(), np.float32(0)
        for tree in range(12):
            node = 0
            while node < nodes:
                node = 2 * node + (1 if cells[features[tree, node]] < thresholds[tree, node] else 2)
            total += leaves[tree, node - nodes]
            if total < -1:
                break
        else:
            expected[2 * row * 171 + 2 * column] = total
    level = Level(channels, np.ones(2), np.zeros(2), 50)
    assert 0 < len(expected) < 65 * 78
    assert dict(zip(*scan(model, level), strict=True)) == expected
    assert (level.read(level.starts()[79:80])[0] == channels[:, 2:34, 2:18].ravel()).all()
