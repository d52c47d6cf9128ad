import math

import numpy as np
import pytest

from tracking import Associator, TrackletPiece

RED, BLUE, *OTHER_CLOTHES = np.eye(10, 64) + 3  # all share the background


def walk(start, end, left, speed, looks=RED, height=100):
    """A tracklet at `left` at time 0, had it been in view then."""
    times = np.arange(round(start * 5), round(end * 5) + 1) / 5
    boxes = np.tile([0, 50, 0.4 * height, height, 0.9], (len(times), 1))
    boxes[:, 0] = left + speed * times
    return np.column_stack([5 * times, times, boxes]), looks


def associate(*walks, scale=1):
    """Feed a piece of each every second. Returns their tracks, and when the first was told."""
    associator, random, told = Associator(), np.random.default_rng(0), {}
    bystanders = [walk(0, 0.6, -9000, 0, looks) for looks in OTHER_CLOTHES]
    for now in range(1, 30):
        for number, (path, looks) in enumerate([*walks, *bystanders]):
            rows = path[(now - 1 <= path[:, 1]) & (path[:, 1] < now)]
            if len(rows):
                vectors = scale * (looks + random.normal(0, 0.08, (1, 64)))
                associator.add(TrackletPiece(number, rows, path[-1, 1] < now), vectors)
        told |= {number: (track, now) for number, track in associator.decide(now).items()}
    assert associator.decide(math.inf) == {}
    return [told[number][0] for number in range(len(walks))], told[0][1]


def test_someone_hidden_for_three_seconds_is_rejoined_300_pixels_on():
    assert associate(walk(0, 3, 0, 100), walk(6, 9, 0, 100))[0] == [0, 0]


def test_a_chain_of_short_tracklets_is_one_track():
    walks = [walk(start, start + 0.4, 0, 60) for start in np.arange(0, 8, 0.8)]
    assert associate(*walks)[0] == [0] * 10


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(walk(6, 9, 900, 100), id="too far away"),
        pytest.param(walk(9, 12, 0, 100), id="too late"),
        pytest.param(walk(2, 9, 0, 100), id="in view at once"),
        pytest.param(walk(6, 9, 0, 100, BLUE), id="other clothes"),
        pytest.param(walk(4, 9, 0, 100, height=300), id="another size"),
    ],
)
def test_a_stranger_is_not_joined(other):
    assert associate(walk(0, 3, 0, 100), other)[0] == [0, 1]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_appearance_settles_who_is_who_whatever_its_units(scale):
    before = walk(0, 4, 0, 50, RED), walk(0, 4, 20, 50, BLUE)
    after = walk(6, 9, 0, 50, BLUE), walk(6, 9, 20, 50, RED)
    assert associate(*before, *after, scale=scale)[0] == [0, 1, 1, 0]


def test_a_younger_tracklet_can_win_the_predecessor():
    assert associate(walk(0, 3, 0, 60), walk(4, 9, 70, 60), walk(5, 9, 0, 60))[0] == [0, 1, 0]


def test_a_track_starts_at_once_if_nobody_is_missing():
    assert associate(walk(0.4, 25, 0, 10))[1] == 1


def test_the_delay_is_bounded_however_long_someone_stays():
    assert associate(walk(1.4, 25, 0, 10))[1] == 4


def test_the_empty_last_piece_of_an_unknown_tracklet_is_ignored():
    associator = Associator()
    associator.add(TrackletPiece(1, np.empty((0, 7)), ended=True), np.empty((0, 64)))
    assert associator.decide(math.inf) == {}
