import numpy as np
import pytest

from reid.features import build_feature


def embedded(mean, covariance):
    size = len(mean) + 1
    matrix = np.ones((size, size))
    matrix[1:, 1:] = covariance + np.outer(mean, mean)
    matrix[0, 1:] = matrix[1:, 0] = mean
    values, vectors = np.linalg.eigh(matrix * np.exp(-np.linalg.slogdet(covariance)[1] / size))
    logarithm = vectors * np.log(values) @ vectors.T
    return (logarithm * np.where(np.eye(size), 1, np.sqrt(2)))[np.tril_indices(size)]


def plain_gog(image, colours, tops, strip_height, plain):
    height, width, _ = image.shape
    luma = np.pad((np.round(plain.ycbcr(image)[..., 0]) - 16) / 235, 1)
    gx, gy = luma[1:-1, 2:] - luma[1:-1, :-2], luma[:-2, 1:-1] - luma[2:, 1:-1]
    degrees = np.degrees(np.arctan2(gx, gy)) + 180
    gaps = [abs((degrees - direction + 180) % 360 - 180) for direction in (0, 90, 180, 270)]
    gradients = [np.hypot(gx, gy) * np.maximum(0, 1 - gap / 90) for gap in gaps]
    pixels = np.dstack([(np.indices((height, width))[0] + 1) / height, *gradients, colours])

    def patch(y, x):
        inside = np.vstack(pixels[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3])
        covariance = np.cov(inside.T)
        ridge = 0.001 * max(covariance.trace(), 0.01)
        return embedded(inside.mean(axis=0), covariance + ridge * np.eye(len(covariance)))

    patches = np.array([[patch(y, x) for x in range(0, width, 2)] for y in range(0, height, 2)])
    columns = patches.shape[1]
    weights = np.exp(-((np.arange(1, columns + 1) - columns / 2) ** 2) / (2 * (columns / 4) ** 2))
    weights = np.tile(weights, strip_height)
    strips = []
    for top in tops:
        inside = np.vstack(patches[top : top + strip_height])
        covariance = np.cov(inside.T, aweights=weights, bias=True)
        covariance += 0.001 * covariance.trace() * np.eye(len(covariance))
        strips.append(embedded(np.average(inside, axis=0, weights=weights), covariance))
    return np.concatenate(strips)


def assert_close(actual, expected):
    assert np.linalg.norm(actual - expected) < 1e-3 * np.linalg.norm(expected)
    np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize("kind", ["person", "odd width", "white"])
def test_gog_agrees_with_float64_eigendecompositions(kind, person, plain):
    image = person(0, width=31 if kind == "odd width" else 48)
    if kind == "white":
        image[:] = 255
    expected = plain_gog(image, image / 255, [0, 11, 21, 32, 42, 53], 10, plain)
    assert_close(build_feature("gog", width=image.shape[1]).transform([image])[0], expected)


def test_each_block_of_the_fusion_is_gog_in_its_colour_space(person, plain):
    image = person(1)
    image[100:110, 20:30] = 0
    spaces = [
        image / 255,
        (plain.lab(image) + np.array([0, 50, 50])) / 100,
        plain.hsv(image),
        image[..., :2] / np.maximum(image.sum(axis=-1, keepdims=True), 1),
    ]
    fusion = build_feature("gog-fusion")
    assert fusion.centred_blocks == (7567, 7567, 7567, 4921)
    blocks = np.split(fusion.transform([image])[0], np.cumsum(fusion.centred_blocks)[:-1])
    for block, colours in zip(blocks, spaces, strict=True):
        assert_close(block, plain_gog(image, colours, range(0, 49, 8), 16, plain))
