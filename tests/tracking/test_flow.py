import cv2
import numpy as np
import pytest

from detection.halvings import Halvings
from tracking.flow import BoxFlow
from tracking.motion import Motion

NOBODY = np.empty((0, 4))


def blotches(seed, scale=1):
    coarse = np.random.default_rng(seed).integers(0, 256, (60, 80), np.uint8)
    return cv2.resize(coarse, None, fx=5 * scale, fy=5 * scale, interpolation=cv2.INTER_CUBIC)


def measure(before, after, box, expected=(0, 0), in_front=NOBODY):
    frames = Halvings(before), Halvings(after)
    return BoxFlow().measure(*frames, np.array(box, float), np.array(expected, float), in_front)


@pytest.mark.parametrize("scale", [1, 3, 8])
def test_a_shift_is_measured_at_any_size(scale):
    before = blotches(0, scale)
    after = np.roll(before, (-2 * scale, 5 * scale), (0, 1))
    shift = measure(before, after, np.array([150, 80, 40, 100]) * scale)
    assert shift / scale == pytest.approx([5, -2], abs=0.2)


def test_a_large_shift_is_found_from_the_expected_one():
    before = blotches(0)
    shift = measure(before, np.roll(before, 60, 1), [150, 80, 40, 100], expected=(56, 0))
    assert shift == pytest.approx([60, 0], abs=0.2)


def test_corners_on_someone_in_front_are_left_out():
    before = blotches(0)
    after = np.roll(before, 4, 1)
    after[:, 180:] = before[:, 180:]
    box, standing = [130, 40, 90, 200], np.array([[168.0, 0, 100, 300]])
    assert measure(before, after, box, in_front=standing) == pytest.approx([4, 0], abs=0.4)


def test_nothing_is_reported_without_corners_to_follow():
    flat = np.full((300, 400), 90, np.uint8)
    assert measure(flat, flat, [150, 80, 40, 100]) is None
    assert measure(blotches(0), flat, [150, 80, 40, 100]) is None
    assert measure(flat[:2, :2], flat[:2, :2], [-900, 80, 400, 1000]) is None


def test_motion_is_in_seconds_however_frames_are_spaced():
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.4, 30))
    motion = Motion(np.array([0.0, 50, 40, 100]))
    for time, seconds in zip(times, np.diff(times, prepend=0), strict=True):
        motion.advance(seconds)
        motion.correct(np.array([70 * time, 50, 40, 100]), 0.9)
    motion.advance(1.0)
    assert motion.box == pytest.approx([70 * (times[-1] + 1), 50, 40, 100], abs=0.5)
