import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.video.live_clock import LiveClock

TRUE = np.arange(600) / 10


def times(stamps, arrivals):
    clock = LiveClock()
    return np.array([clock.tick(*frame) for frame in zip(stamps, arrivals, strict=True)])


def test_timestamps_even_out_the_networks_jitter():
    arrivals = np.maximum.accumulate(TRUE + np.random.default_rng(0).uniform(0, 0.3, len(TRUE)))
    assert np.diff(times(TRUE + 77, arrivals + 1000)) == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize(
    "stamps",
    [
        [None] * len(TRUE),
        np.zeros(len(TRUE)),
        TRUE % 17.5,
        TRUE + 3600 * (TRUE > 30),
        TRUE + 1e6 * (np.arange(len(TRUE)) % 50 == 49),
    ],
    ids=["missing", "frozen", "restarting", "set forward", "wild"],
)
def test_bad_timestamps_give_way_to_arrival_times(stamps):
    assert times(stamps, TRUE + 5) == pytest.approx(TRUE, abs=0.01)


def test_a_gap_that_both_clocks_show_is_kept():
    gapped = TRUE + 8 * (TRUE > 30)
    assert times(gapped, gapped) == pytest.approx(gapped)


@pytest.mark.parametrize("pace", [0.9995, 1.0005])
def test_a_drifting_camera_clock_stays_true_for_a_day(pace):
    true = np.arange(0, 86400, 0.9)
    assert np.abs(times(true * pace, true) - true).max() < 0.01  # unsteered, 43 s


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.none() | st.floats(-1e9, 1e9), st.floats(0, 100)), min_size=2))
def test_times_always_increase(frames):
    stamps, waits = zip(*frames, strict=True)
    assert (np.diff(times(stamps, np.cumsum(waits))) > 0).all()
