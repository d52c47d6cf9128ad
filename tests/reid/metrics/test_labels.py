from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from reid.metrics.labels import Labels


def as_set(pairs):
    return {tuple(sorted(pair)) for pair in pairs.tolist()}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=7, max_size=25),
    st.booleans(),
    st.sampled_from([1, 3, 1000]),
)
def test_pairs_are_those_of_the_rule_and_none_repeats(records, cameras_known, ratio):
    people, cameras = np.transpose(records)
    assume(len(set(people)) > 1)
    pairs = set(combinations(range(len(records)), 2))
    matching = {(i, j) for i, j in pairs if people[i] == people[j]}
    links = {frozenset(cameras[[i, j]]) for i, j in matching if cameras[i] != cameras[j]}
    if cameras_known and links:
        pairs = {(i, j) for i, j in pairs if frozenset(cameras[[i, j]]) in links}
    assume(pairs - matching)

    labels = Labels(people, cameras if cameras_known else None, len(records))
    positives, negatives = labels.sample_pairs(ratio, np.random.default_rng(0))
    assert as_set(positives) == pairs & matching
    assert as_set(negatives) <= pairs - matching
    expected = min(ratio * len(pairs & matching), len(pairs - matching))
    assert len(negatives) == len(as_set(negatives)) == expected


def test_negatives_are_drawn_without_listing_five_billion_pairs():
    rows = np.arange(100_000)
    _, negatives = Labels(rows // 2, None, len(rows)).sample_pairs(2, np.random.default_rng(0))
    assert len(negatives) == 100_000
    assert np.histogram(negatives, bins=10)[0].min() > 19_000


def test_two_views_divide_all_the_cameras():
    cameras = np.arange(60) % 6
    in_second, halves = Labels(np.arange(60) // 6, cameras, 60).two_views(np.random.default_rng(0))
    assert halves.sum() == 3
    assert (in_second == halves[cameras]).all()


def test_without_cameras_each_person_is_halved():
    people = np.repeat([0, 1, 2], [4, 3, 1])
    in_second, halves = Labels(people, None, 8).two_views(np.random.default_rng(0))
    assert np.bincount(people, in_second).tolist() == [2, 1, 0]
    assert len(halves) == 0


@pytest.mark.parametrize(
    "labels", [[1, 1, np.nan, 2], ["a", "a", None, "b"], ["a", "a", np.nan, "b"]]
)
def test_a_missing_label_is_named(labels):
    with pytest.raises(ValueError, match="Entry 2 of the people"):
        Labels(labels, None, 4)
    with pytest.raises(ValueError, match="Entry 2 of the cameras"):
        Labels([0, 0, 1, 1], labels, 4)
