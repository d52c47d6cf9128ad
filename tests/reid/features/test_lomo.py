import numpy as np
import pytest
from scipy import ndimage

from reid.features import build_feature
from reid.features.lomo import retinex


def ternary_codes(grey, radius):
    y, x = np.indices(grey.shape)
    codes = 0
    for down, across in ((0, radius), (-radius, 0), (0, -radius), (radius, 0)):
        other = grey[(y + down).clip(0, y.max()), (x + across).clip(0, x.max())]
        codes = 3 * codes + np.select([other < 0.7 * grey, other > 1.3 * grey], [1, 2])
    return codes


def row_maxima(codes, bins, side, step):
    windows = np.lib.stride_tricks.sliding_window_view(codes, (side, side))[::step, ::step]
    counts = [[np.bincount(window.ravel(), minlength=bins) for window in row] for row in windows]
    return np.max(counts, axis=1).ravel()


def halved(plane):
    height, width = plane.shape[0] // 2, plane.shape[1] // 2
    return plane[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean(axis=(1, 3))


@pytest.mark.parametrize(
    ("name", "width", "side", "step", "scales"),
    [("lomo", 48, 21, 21, 1), ("lomo-original", 48, 10, 5, 3), ("lomo-original", 61, 10, 5, 3)],
)
def test_lomo_agrees_with_plain_counting(name, width, side, step, scales, person, plain):
    image = person(0, width=width)
    levels = np.minimum(np.floor(8 * plain.hsv(retinex(image)) + 1e-9), 7).transpose(2, 0, 1)
    grey = np.round(255 * plain.grey(image))
    blocks = [], [], []
    for _ in range(scales):
        joint = np.ravel_multi_index(np.array(levels, int), (8, 8, 8))
        blocks[0].extend(row_maxima(joint, 512, side, step))
        blocks[1].extend(row_maxima(ternary_codes(grey, 3), 81, side, step))
        blocks[2].extend(row_maxima(ternary_codes(grey, 5), 81, side, step))
        levels, grey = [np.floor(halved(plane)) for plane in levels], halved(grey)
    expected = np.concatenate([np.log1p(b) / np.linalg.norm(np.log1p(b)) for b in blocks])
    actual = build_feature(name, width=width).transform([image])[0]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_retinex_agrees_with_its_formula(person):
    light = person(0) + 1.0
    surrounds = [
        np.log(ndimage.gaussian_filter(light.mean(axis=-1), sigma, mode="nearest", truncate=3))
        for sigma in (5, 20)
    ]
    ratios = np.log(light) - np.mean(surrounds, axis=0)[..., None]
    expected = 255 * (0.5 + (ratios - ratios.mean()) / (6 * ratios.std())).clip(0, 1)
    np.testing.assert_allclose(retinex(person(0)), expected, atol=0.51)


def test_retinex_undoes_dim_light_and_keeps_a_plain_colour(person):
    bright = person(0) // 2 * 2 | 64
    assert np.abs(retinex(bright // 2).astype(int) - retinex(bright)).mean() < 1
    red, green, blue = retinex(np.full((128, 48, 3), (200, 40, 40), np.uint8))[64, 24]
    assert red > 1.5 * green == 1.5 * blue
