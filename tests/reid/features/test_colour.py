import numpy as np
import pytest

from reid.features import colour


@pytest.fixture
def image():
    return np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)


def test_planes_agree_with_the_textbook_formulas(image, plain):
    ycbcr = [colour.luma(image), colour.blue_chroma(image), colour.red_chroma(image)]
    np.testing.assert_allclose(np.dstack(ycbcr), plain.ycbcr(image))
    np.testing.assert_allclose(np.dstack(colour.hsv(image)), plain.hsv(image), atol=1e-12)
    np.testing.assert_allclose(np.dstack(colour.lab(image)), plain.lab(image), atol=1e-3)
    np.testing.assert_allclose(
        np.dstack(colour.linear_lab(image)), plain.lab(image, gamma=False), atol=1e-3
    )


def test_red_has_the_lab_that_css_gives_it():
    red = np.array([[[255, 0, 0]]], np.uint8)
    np.testing.assert_allclose(colour.lab(red).ravel(), [54.29, 80.81, 69.89], atol=0.02)


def test_greys_have_exactly_no_colour():
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    assert not colour.hsv(greys)[:2].any()
    assert not colour.lab(greys)[1:].any()
    assert not colour.linear_lab(greys)[1:].any()
