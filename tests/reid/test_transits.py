import numpy as np

from reid.transits import EXPECTED_FAVOUR, Sightings, Transits


def seen(*rows):
    """Rows of camera, timeline, arrival and departure."""
    cameras, timelines, arrivals, departures = np.array(rows, float).T
    return Sightings(cameras.astype(int), timelines, arrivals, departures)


def test_absences_by_hand():
    others = seen((0, 0, 25, 30), (0, 0, 0, 4), (0, 0, 12, 15), (0, 1, 12, 15))
    assert seen((1, 0, 10, 20)).absences(others).tolist() == [[5, 6, -3, np.inf]]


def test_times_on_two_timelines_say_nothing():
    a, b = seen((0, 1, 0, 9)), seen((1, 2, 0, 9))
    transits = Transits(2, times={(0, 1): (5, 20)})
    assert not transits.impossible(a, b).item()
    assert transits.favour(a, b).item() == 1


def test_set_times_hold_in_both_directions():
    a, others = seen((0, 0, 100, 110)), seen(*((1, 0, at, at + 5) for at in (112, 120, 85, 200)))
    transits = Transits(2, times={(1, 0): (5, 20)})
    assert transits.impossible(a, others).tolist() == [[True, False, False, False]]
    assert transits.favour(a, others)[0, 1:].tolist() == [EXPECTED_FAVOUR, EXPECTED_FAVOUR, 1]


def test_a_route_is_learned_with_its_direction_and_its_time():
    random = np.random.default_rng(0)
    leaving = random.uniform(0, 2000, 100)
    entering = leaving + random.normal(30, 3, 100)
    everyone = seen(
        *((0, 0, at - 4, at) for at in leaving), *((1, 0, at, at + 4) for at in entering)
    )
    people = np.tile(np.arange(100), 2)
    learned = Transits(2).learn(everyone, everyone, people[:, None] == people)
    candidates = seen((1, 0, 1030, 1034), (1, 0, 1005, 1009), (1, 0, 1300, 1304), (1, 0, 962, 966))
    usual, *others = learned.favour(seen((0, 0, 996, 1000)), candidates)[0]
    assert usual > 10
    assert max(others) < 1
