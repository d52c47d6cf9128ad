import numpy as np
import pytest
from scipy import linalg, ndimage, signal

from reid.features import build_feature
from reid.features.gabor import gabor_energies
from reid.features.gbicov import covariance_distances


def plain_energy(plane, band):
    k, sigma = 0.7888 * np.pi / 2 ** ((band - 1) / 2), 2 * np.pi
    y, x = np.mgrid[-2 * band : 2 * band + 1, -2 * band : 2 * band + 1]
    moduli = []
    for angle in np.arange(8) * np.pi / 8:
        wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle))) - np.exp(-(sigma**2) / 2)
        large = k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / sigma**2) * wave
        sizes = (large, large[1:-1, 1:-1])
        moduli.append(np.maximum(*(abs(signal.fftconvolve(plane, g, "same")) for g in sizes)))
    return np.mean(moduli, axis=0)


def plain_covariance(energy, rows):
    y, x = np.indices(energy.shape)
    derivatives = [
        ndimage.correlate1d(energy, stencil, axis, mode="constant")
        for stencil in ([-1, 0, 1], [-1, 2, -1])
        for axis in (1, 0)
    ]
    return np.cov([plane[rows].ravel() for plane in (x, y, energy, *derivatives)], bias=True)


def test_energies_agree_with_two_dimensional_convolution(person):
    plane = person(0)[..., 0] / 255
    expected = [plain_energy(plane, band).T for band in range(1, 13)]
    np.testing.assert_allclose(gabor_energies(plane), expected, atol=1e-6)


@pytest.mark.parametrize(("strips", "height"), [(6, 21), (3, 42)])
def test_gbicov_agrees_with_generalised_eigenvalues(strips, height, person, plain):
    image, distances, levels = person(0), [], []
    for plane in plain.hsv(image).transpose(2, 0, 1):
        for band in range(1, 13, 2):
            pair = np.array([plain_energy(plane, band), plain_energy(plane, band + 1)])
            for rows in (slice(strip * height, (strip + 1) * height) for strip in range(strips)):
                ratios = linalg.eigvalsh(*(plain_covariance(energy, rows) for energy in pair))
                distances.append(np.linalg.norm(np.log(ratios)))
                levels.append(pair[:, rows].mean())
    expected = np.sqrt([distances / np.sum(distances), levels / np.sum(levels)]).ravel()
    actual = build_feature("gbicov", strips=strips).transform([image])[0]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_distances_by_hand_and_of_singular_matrices():
    first = np.array([np.diag([np.e**3, np.e**-4]), np.ones((2, 2)), np.zeros((2, 2))])
    second = np.array([np.eye(2)] * 3)
    np.testing.assert_allclose(covariance_distances(first, second), [5, 0, 0])
    np.testing.assert_allclose(covariance_distances(second, first), [5, 0, 0])


def test_flat_channels_have_no_distance():
    vector = build_feature("gbicov").transform([np.full((1, 1, 3), (200, 90, 30), np.uint8)])[0]
    assert not vector[:108].any()
    assert np.linalg.norm(vector[108:]) == pytest.approx(1)
