import numpy as np
import pytest
from scipy import ndimage, special, stats

from reid.features import build_feature
from reid.features.mixture import fit_mixture


def plain_pixels(image, plain):
    y, x = np.indices(image.shape[:2]) + 1
    planes = [y / y.max(), x / x.max()]
    for value in plain.hsv(image).transpose(2, 0, 1):
        first = [ndimage.sobel(value, axis, mode="nearest") for axis in (1, 0)]
        second = [ndimage.sobel(first[1 - axis], axis, mode="nearest") for axis in (1, 0)]
        planes += [value, *first, *second]
    return np.dstack(planes)


def test_ldfv_agrees_with_the_fisher_vector_formula(person, plain):
    ldfv = build_feature("ldfv").fit([person(seed) for seed in range(1, 9)])
    pixels, expected = plain_pixels(person(0), plain), []
    for strip, weights in enumerate(ldfv.weights_):
        points = pixels[21 * strip : 21 * strip + 21].reshape(-1, 1, 17)
        means, spreads = ldfv.means_[strip], np.sqrt(ldfv.variances_[strip])
        scores = stats.norm.logpdf(points, means, spreads).sum(axis=-1) + np.log(weights)
        q, z = special.softmax(scores, axis=1)[..., None], (points - means) / spreads
        u = (q * z).mean(axis=0) / np.sqrt(weights)[:, None]
        v = (q * (z**2 - 1)).mean(axis=0) / np.sqrt(2 * weights)[:, None]
        expected.append([u, v] / np.abs([u, v]).sum())
    actual = ldfv.transform([person(0)])[0]  # squared below: roots magnify rounding near zero
    np.testing.assert_allclose(actual * abs(actual), np.ravel(expected), atol=1e-6)


@pytest.mark.parametrize("count", [3, 120])  # all of the pixels, then a sample of them
def test_each_mixture_has_the_mean_of_its_own_strip(count, person, plain):
    images = [person(seed) for seed in range(3)]
    ldfv = build_feature("ldfv").fit([image for image in images for _ in range(count // 3)])
    pixels = np.array([plain_pixels(image, plain) for image in images])
    expected = pixels[:, :126].reshape(3, 6, -1, 17).mean(axis=(0, 2))
    actual = np.einsum("sk,skd->sd", ldfv.weights_, ldfv.means_)
    np.testing.assert_allclose(actual, expected, atol=1e-4 if count == 3 else 0.02)


def test_em_recovers_a_known_mixture():
    generator = np.random.default_rng(0)
    points = np.hstack(
        [
            generator.normal([[-3], [1]], [[0.5], [2]], (2, 3001)),
            generator.normal([[4], [-2]], [[1], [0.1]], (2, 7000)),
        ]
    )
    mixture = fit_mixture(points, 2, generator)
    order = mixture.weights.argsort()
    np.testing.assert_allclose(mixture.weights[order], [0.3, 0.7], atol=0.001)
    np.testing.assert_allclose(mixture.means[order], [[-3, 1], [4, -2]], atol=0.1)
    np.testing.assert_allclose(mixture.variances[order], [[0.25, 4], [1, 0.01]], rtol=0.1)


def test_a_fit_on_black_images_still_describes_others(person):
    ldfv = build_feature("ldfv").fit([np.zeros((1, 1, 3), np.uint8)])
    assert np.linalg.norm(ldfv.transform([person(0)])) == pytest.approx(6**0.5)


def test_a_missing_or_outdated_fit_is_named(person):
    ldfv = build_feature("ldfv")
    with pytest.raises(ValueError, match="0 training images"):
        ldfv.fit([])
    with pytest.raises(ValueError, match="not fitted for 6 strips"):
        ldfv.transform([person(0)])
    with pytest.raises(ValueError, match="not fitted for 9 strips"):
        ldfv.fit([person(0)]).set_params(strips=9).transform([person(0)])
