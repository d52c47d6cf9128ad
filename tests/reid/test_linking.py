import numpy as np
import pytest

from reid.agglomeration import agglomerate
from reid.calibration import Calibration
from reid.linking import Grouper, calibrate
from reid.metrics.pairwise import euclidean
from reid.transits import Sightings, Transits


def on_a_line(new, old=(), known=(), apart=(), favoured=()):
    """Group points, among strangers who are typically 10 apart, and list the groups."""
    points = np.array([*new, *old], float)
    distances = abs(points[: len(new), None] - points)
    impossible, favour = np.zeros(distances.shape, bool), np.ones(distances.shape)
    for table, pairs, value in (impossible, apart, True), (favour, favoured, 20):
        for a, b in pairs:
            table[a, b] = table[b, a] = value
    groups = agglomerate(
        distances,
        np.array(known),
        Calibration(typical=10, exponent=4),
        weights=np.ones(len(points)),
        impossible=impossible,
        favour=favour,
        wrong_link_rate=0.05,
    )
    return sorted(np.flatnonzero(groups == group).tolist() for group in set(groups))


def test_a_track_that_was_elsewhere_stays_out_of_the_whole_group():
    assert on_a_line([0, 0.5, 1.1, 30]) == [[0, 1, 2], [3]]
    assert on_a_line([0, 0.5, 1.1, 30], apart=[(0, 2)]) == [[0, 1], [2], [3]]


def test_known_people_gain_tracks_but_are_never_merged_or_split():
    groups = on_a_line([0.2, 50], old=[0, 1, 80, 100], known=[7, 8, 9, 9])
    assert groups == [[0, 2], [1], [3], [4, 5]]


def test_two_tight_groups_stay_two_though_they_are_close():
    assert on_a_line([0, 0.1, 0.2, 2, 2.1, 2.2]) == [[0, 1, 2], [3, 4, 5]]


def test_a_likeness_that_links_among_few_people_does_not_among_many():
    assert [0, 1] in on_a_line([0, 3, 50])
    assert [0, 1] not in on_a_line([0, 3, *range(50, 1000, 50)])


def test_a_likely_route_tips_a_doubtful_link():
    assert [0, 1] not in on_a_line([0, 6, 50, 100])
    assert [0, 1] in on_a_line([0, 6, 50, 100], favoured=[(0, 1)])


def test_people_who_just_fail_do_not_take_the_clear_ones_with_them():
    """Ten people of five tracks make a bar of 5 % of 40 links in 78 pairs, or 0.036 for five."""
    people, chances = np.arange(10).repeat(5), np.arange(1, 11) / 200
    within = 10 * (2 * chances[people]) ** 0.25
    groups = agglomerate(
        np.where(people[:, None] == people, within, 10),
        np.array([]),
        Calibration(typical=10, exponent=4),
        weights=np.ones(50),
        impossible=np.zeros((50, 50), bool),
        favour=np.ones((50, 50)),
        wrong_link_rate=0.05,
    )
    assert [len(set(own)) for own in groups.reshape(10, 5)] == [1] * 7 + [5] * 3


def link(vectors):
    times = 10.0 * np.arange(len(vectors))
    seen = Sightings(np.zeros(len(times), int), np.zeros(len(times)), times, times + 5)
    distances = euclidean(vectors, vectors)
    return Grouper(Transits(1)).learn_and_link(distances, seen, np.ones(len(times)), np.array([]))


@pytest.mark.parametrize("people", [3, 10, 300])
def test_strangers_are_seldom_linked_however_many_there_are(people):
    sites = np.random.default_rng(0).normal(size=(900 // people, people, 12))
    assert sum(people - len(set(link(site))) for site in sites) < 0.015 * 900


def test_a_regular_who_makes_most_of_the_tracks_is_one_person():
    random, people = np.random.default_rng(0), np.array([0] * 12 + [1, 2])
    groups = link(random.normal(size=(3, 20))[people] + random.normal(0, 0.15, (14, 20)))
    assert ((groups[:, None] == groups) == (people[:, None] == people)).all()


def test_search_allows_for_look_alikes_who_are_under_one_pair_in_a_hundred():
    random = np.random.default_rng(0)
    alike = random.random((400, 400)) < 0.008
    distances = np.where(alike, random.power(3, (400, 400)) * 0.7, random.power(16, (400, 400)))
    pairs = distances[np.triu_indices(400, 1)]
    bar = calibrate(distances, np.arange(400)).threshold(0.05, 100)
    assert 100 * np.mean(pairs <= bar) < 0.08
    assert 100 * np.mean(pairs <= Calibration.fit(pairs, 400).threshold(0.05, 100)) > 0.12
