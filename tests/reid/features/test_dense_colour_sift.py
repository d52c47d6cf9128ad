import numpy as np
import pytest
from scipy import ndimage

from reid.features import build_feature

TOPS = (0, 21, 42, 64, 85, 106)


def unit(vector):
    return vector / np.linalg.norm(vector)


def gaussian(reach, sigma):
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    bell = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    return bell / bell.sum()


def colour_histograms(image):
    r, g, b = image.transpose(2, 0, 1).astype(float)
    planes = [(r - g) / 2**0.5, (r + g - 2 * b) / 6**0.5, (r + g + b) / 3**0.5]
    ranges = [(-255 / 2**0.5, 255 / 2**0.5), (-510 / 6**0.5, 510 / 6**0.5), (0, 765)]
    for scale, reach in ((0.5, 4), (0.75, 2), (1, 0)):
        kept = [((np.arange(size * scale) + 0.5) / scale).astype(int) for size in r.shape]
        kernel = gaussian(reach, 0.6 / scale)
        shrunk = [ndimage.correlate(p, kernel, mode="constant")[np.ix_(*kept)] for p in planes]
        for top in TOPS:
            rows = slice(int(top * scale + 0.5), int((top + 21) * scale + 0.5))
            for plane, span in zip(shrunk, ranges, strict=True):
                counts, _ = np.histogram(plane[rows] + 1e-9, 32, span)
                yield unit(np.minimum(unit(counts), 0.2))


def sift(plane, top):
    slope = np.gradient(gaussian(2, 1), axis=1)
    slope *= 2 / abs(slope).sum()
    gx, gy = (ndimage.correlate(plane, kernel, mode="constant") for kernel in (slope, slope.T))
    y, x = np.indices(plane.shape)
    width = plane.shape[1]
    values = []
    for orientation, down, across in np.ndindex(8, 4, 4):
        cosine = np.cos(np.arctan2(gy, gx) - orientation * np.pi / 4)
        row = top + 10 + (-9, -4, 1, 6)[down]
        column = {48: (0, 12, 24, 36), 64: (0, 16, 32, 48)}[width][across]
        weights = (1 - abs(y - row) / 5.25).clip(0) * (1 - abs(x - column) / (width / 4)).clip(0)
        values.append((weights * np.hypot(gx, gy) * cosine.clip(0) ** 9).sum())
    return unit(np.array(values) + 1e-6)


@pytest.mark.parametrize("width", [48, 64])
def test_dense_colour_sift_agrees_with_direct_sums(width, person, plain):
    image = person(0, width=width)
    encoded = np.round(plain.lab(image) * [2.55, 1, 1] + [0, 128, 128])
    planes = ((encoded - [0, 108, 81]) / [255, 79, 80]).transpose(2, 0, 1)
    actual = build_feature("densecolorsift", width=width).transform([image])[0]
    np.testing.assert_allclose(
        actual[:1728], np.concatenate([*colour_histograms(image)]), atol=1e-5
    )
    expected = [sift(plane, top) for top in TOPS for plane in planes]
    np.testing.assert_allclose(actual[1728:], np.concatenate(expected), atol=1e-3)
