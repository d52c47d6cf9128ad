import numpy as np
import pytest

from pipeline.video import Frame


def test_from_array(card, assert_looks_like):
    frame = Frame.from_array(card()[:, ::-1], number=3, time=0.5)
    assert (frame.number, frame.time, frame.size) == (3, 0.5, (96, 64))
    assert_looks_like(frame.rgb(), card()[:, ::-1], tolerance=0)
    assert_looks_like(frame.grey(), card()[:, ::-1] @ [0.299, 0.587, 0.114], tolerance=1)


@pytest.mark.parametrize("size", [(48, 32), (13, 11), (200, 20)])
def test_scaling(card, assert_looks_like, size):
    frame = Frame.from_array(card(), 1, 0.0)
    assert_looks_like(frame.rgb(size), card(*size), tolerance=0)
    assert frame.grey(size).shape == size[::-1]
    assert frame.rgb(size) is frame.rgb(size)


def test_shrinking_averages_fine_detail():
    stripes = np.zeros((64, 64, 3), np.uint8)
    stripes[:, ::8] = 240
    np.testing.assert_allclose(Frame.from_array(stripes, 1, 0.0).grey((8, 8)), 30, atol=1)


@pytest.mark.parametrize("pixels", [np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3))])
def test_other_arrays_are_refused(pixels):
    with pytest.raises(ValueError, match="uint8"):
        Frame.from_array(pixels, 1, 0.0)
