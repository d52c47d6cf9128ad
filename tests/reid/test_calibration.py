import numpy as np
import pytest

from reid.calibration import Calibration


def test_it_recovers_the_exponent_of_points_in_a_ball():
    inside = np.random.default_rng(0).power(9, 100_000)
    calibration = Calibration.fit(3 * inside, 10_000)
    assert calibration.exponent == pytest.approx(9, rel=0.03)
    assert calibration.chance(3 * 0.3) == pytest.approx(0.3**9, rel=0.25)


@pytest.mark.parametrize("size", [1, 30, 10_000, 10**6])
def test_the_false_alarm_rate_holds_for_a_search_of_any_size(size):
    random = np.random.default_rng(size)
    calibration = Calibration.fit(random.power(9, 200_000), 10_000)
    nearest = random.beta(1, size, 20_000) ** (1 / 9)  # the least of `size` such distances
    threshold = calibration.threshold(0.05, size)
    assert np.mean(nearest <= threshold) == pytest.approx(0.05, abs=0.012)
    assert calibration.confidence(threshold, size) == pytest.approx(0.95)


def test_negative_distances_are_calibrated_too():
    distances = np.random.default_rng(0).normal(-40, 3, 5000)
    confidence = Calibration.fit(distances, 100).confidence([-70, -54, -44, -40, 0], 10)
    assert confidence[:2].min() > 0.99 > 0.5 > confidence[2] > confidence[3] > confidence[4] == 0


@pytest.mark.parametrize("strangers", [[], [0, 0, 0]])
def test_without_evidence_nothing_is_confident(strangers):
    calibration = Calibration.fit(strangers, 3)
    assert calibration.confidence([0, 1], 1).tolist() == [0, 0]
    assert calibration.threshold(0.05, 1) < 0


def test_one_pair_of_strangers_vouches_only_for_a_far_nearer_match():
    near, fairly_near = Calibration.fit([1.0], 2).confidence([0.2, 0.7], 3)
    assert near > 0.95 > fairly_near


def test_a_rate_outside_its_range_is_refused():
    with pytest.raises(ValueError, match="not 5"):
        Calibration().threshold(5, 10)
