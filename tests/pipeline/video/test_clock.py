import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.video.clock import Clock


def times(stamps, period=1.0):
    clock = Clock(period)
    return [clock.tick(*pair) for pair in zip(stamps, [*stamps[1:], None], strict=True)]


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        pytest.param([7, 8, 8.5, 60, 61], [0, 1, 1.5, 53, 54], id="gaps are kept"),
        pytest.param([None, None, None], [0, 1, 2], id="none at all"),
        pytest.param([None, None, 40, 42], [0, 1, 2, 4], id="none at first"),
        pytest.param([0, 0, 0, 3, 3, 3, 6], [0, 1, 2, 3, 4, 5, 6], id="coarse"),
        pytest.param([0, 1, 1, 2, 3, 4], [0, 1, 2, 2.5, 3, 4], id="a repeat leaves no drift"),
        pytest.param([98, 99, 0, 1, 3], [0, 1, 2, 3, 5], id="wrap"),
        pytest.param([0, 1, 9000, 3, 4], [0, 1, 2, 3, 4], id="one far ahead"),
        pytest.param([50, 51, 0, 53, 54], [0, 1, 2, 3, 4], id="one far behind"),
    ],
)
def test_hand_worked(stamps, expected):
    assert times(stamps) == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.integers(0, 3), min_size=1))
def test_time_starts_at_zero_and_always_advances(stamps):
    result = times(stamps, period=0.04)
    assert result[0] == 0
    assert np.all(np.diff(result) > 0)
