import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from reid import scores as scores_module
from reid.metrics import build_metric
from reid.scores import score, score_vectors


def ranked(*rows):
    """Scores for galleries that are already in order, written as 1 for a match and 0 otherwise."""
    hits = np.array(rows, bool)
    people = np.where(hits, np.arange(len(hits))[:, None], -1).max(axis=0)
    return score(np.tile(np.arange(hits.shape[1]), (len(hits), 1)), range(len(hits)), people)


def test_one_match_at_rank_two_under_each_convention():
    scores = ranked([0, 1, 0])
    assert (scores.map_trapezoid, scores.map_step, scores.minp) == (0.25, 0.5, 0.5)


def test_several_matches_worked_by_hand():
    scores = ranked([1, 0, 1, 0, 0, 1])
    assert scores.map_step == pytest.approx((1 + 2 / 3 + 3 / 6) / 3)
    assert scores.map_trapezoid == pytest.approx((2 + 1 / 2 + 2 / 3 + 2 / 5 + 3 / 6) / 6)
    assert scores.minp == 0.5


def test_nauc_and_pur_at_chance_and_at_best():
    chance, best = ranked(*np.eye(25)), score(1 - np.eye(25), range(25), range(25))
    assert (chance.nauc(), chance.pur) == pytest.approx((0.52, 0))
    assert chance.nauc(5) == pytest.approx(0.12)
    assert chance.nauc(500) == chance.nauc()
    assert (best.nauc(), best.pur) == (1, 1)
    assert ranked([1, 0, 0, 0], [0, 1, 0, 0]).pur == 0.5
    assert ranked([1]).pur == 1


def test_five_gallery_items_ranks_to_fifty_and_uneven_exclusions():
    scores = score(
        np.tile([1.0, 2, 3, 4, 5], (4, 1)),
        probe_people=["ann", "bob", "eve", "joe"],
        gallery_people=["ann", "ann", "eve", "ann", "bob"],
        probe_cameras=["gate", "gate", "hall", "gate"],
        gallery_cameras=["gate", "gate", "hall", "hall", "hall"],
    )
    assert scores.matched.tolist() == [True, True, False, False]
    assert scores.unmatched_probes == 2
    assert scores.cmc(50).tolist() == [0, 0.5, 0.5, 0.5] + [1] * 46
    assert (scores.rank(2), scores.rank(50)) == (0.5, 1)


def test_one_camera_names_the_rule_and_the_way_out():
    arguments = 1 - np.eye(2), [1, 2], [1, 2]
    with pytest.raises(ValueError, match=r"same-camera rule.*without cameras"):
        score(*arguments, [7, 7], [7, 7])
    assert score(*arguments).rank(1) == 1


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([2, 20, 10**9]), st.sampled_from([3, 40]))
def test_agrees_with_a_stable_sort_through_ties(seed, levels, people):
    random = np.random.default_rng(seed)
    probe_people, gallery_people = (
        random.integers(people, size=12),
        random.integers(people, size=90),
    )
    probe_cameras, gallery_cameras = random.integers(3, size=12), random.integers(3, size=90)
    distances = random.integers(levels, size=(12, 90)).astype(float)
    distances[distances == 1] = np.inf

    expected = []
    for row, person, camera in zip(distances, probe_people, probe_cameras, strict=True):
        order = np.argsort(row, kind="stable")
        order = order[(gallery_people[order] != person) | (gallery_cameras[order] != camera)]
        hits = gallery_people[order] == person
        if hits.any():
            where = np.flatnonzero(hits) + 1
            precision = np.r_[1, np.cumsum(hits) / np.arange(1, len(hits) + 1)]
            area = np.trapezoid(precision, np.r_[0, np.cumsum(hits) / hits.sum()])
            step = average_precision_score(hits, -np.arange(len(hits)))
            expected.append((where[0], area, step, len(where) / where[-1]))

    scores = score(distances, probe_people, gallery_people, probe_cameras, gallery_cameras)
    actual = np.column_stack([scores.first_match, scores.ap_trapezoid, scores.ap_step, scores.inp])
    np.testing.assert_allclose(actual, expected)


def test_blocks_give_the_scores_of_the_whole_matrix(monkeypatch):
    monkeypatch.setattr(scores_module, "BLOCK_DISTANCES", 200)
    monkeypatch.setattr(scores_module, "GALLERY_CHUNK", 17)
    random = np.random.default_rng(0)
    probes, gallery = random.random((10, 3)), random.random((60, 3))
    labels = np.arange(10), np.arange(60) % 12, np.arange(10) % 2, np.arange(60) % 5
    np.testing.assert_array_equal(
        score_vectors(cdist, probes, gallery, *labels).ap_trapezoid,
        score(cdist(probes, gallery), *labels).ap_trapezoid,
    )


def test_half_a_million_distractors_need_no_whole_matrix():
    gallery = np.random.default_rng(0).standard_normal((500_400, 16), np.float32)
    people = np.r_[np.full(500_000, -1), np.arange(400)]
    compare = build_metric("cosine").compare
    tracemalloc.start()
    try:
        scores = score_vectors(compare, gallery[-400:], gallery, people[-400:], people)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scores.rank(1) == 1
    assert peak < 0.5e9  # the matrix would take 0.8e9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((3, 2)), [1, 2], [1, 2, 3]), r"need \(2, 3\) distances; got \(3, 2\)"),
        ((np.ones((1, 2)), [1, 2], [1, 2]), "only 1 rows"),
        (([[0, np.nan]], [1], [1, 2]), "probe 0 hold NaN"),
        (([[0, 1]], [3], [1, 2]), "same labels"),
        (([[0, 1]], [[1]], [1, 2]), "flat lists"),
        (([[0, 1]], [1], [1, 2], [1]), "Only one side"),
        (([[0, 1]], [1], [1, 2], [1], [2]), "one camera for each"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(*arguments)


def test_ranks_count_from_one():
    with pytest.raises(ValueError, match="from 1; got 0"):
        ranked([1]).rank(0)


@pytest.mark.parametrize("missing", [np.nan, None])
def test_unlabelled_items_do_not_match_each_other(missing):
    with pytest.raises(ValueError, match="Entry 1 of the probe people"):
        score(np.eye(2), [1, missing], [1, missing])


def test_a_column_of_objects_matches_plain_labels():
    assert score([[0.1, 0.2]], np.array(["2"], object), [1, 2]).first_match.tolist() == [2]
