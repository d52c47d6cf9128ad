import numpy as np
import pytest

from reid.metrics import build_metric
from reid.metrics.pairwise import cosine
from reid.site_learning import Evidence, SiteTrials


def tracks(people, pose, seed):
    """Six crops of each person, whose pose sways the first three of 24 coordinates."""
    random = np.random.default_rng(seed)
    sway = np.where(np.arange(24) < 3, pose, 0.4)
    looks = random.normal(size=(people, 1, 24))
    return list(looks + sway * random.normal(size=(people, 6, 24)))


def everyone_differs(people):
    return SiteTrials(np.arange(people), np.ones((people, people), bool))


def test_wccn_damps_each_axis_by_its_share_of_the_variation_within_people():
    steps = np.array([[3.0, 0, 0], [-3, 0, 0], [0, 1, 0], [0, -1, 0]])
    X = np.vstack([steps + [0, 0, 5], steps - [0, 0, 5]])  # noqa: RUF005
    metric = build_metric("wccn", strength=80).fit(X, [0] * 4 + [1] * 4)
    assert metric.transform([[1, 1, 1]])[0] == pytest.approx([73**-0.5, 1 / 3, 1])


def test_it_learns_from_unlabelled_tracks_what_helps_on_new_people():
    sets, trials = tracks(60, pose=5, seed=0), everyone_differs(60)
    metric, evidence = trials.learn(sets)[2]
    assert evidence.beats(trials.evidence(sets, cosine))
    a, b = np.array(tracks(100, pose=5, seed=1))[:, :2].transpose(1, 0, 2)
    assert np.mean(cosine(a, b).argmin(1) == range(100)) < 0.3
    assert np.mean(metric.distances(a, b).argmin(1) == range(100)) > 0.9


def test_fitting_noise_does_not_pass_for_learning():
    sets, trials = tracks(90, pose=0.4, seed=0), everyone_differs(90)
    plain = trials.evidence(sets, cosine)
    assert not any(evidence.beats(plain) for _, evidence in trials.learn(sets))


def test_a_gain_within_tracks_does_not_make_up_for_a_loss_between_them():
    assert not Evidence(9, 4.9).beats(Evidence(5, 5))
    assert not Evidence(5, 5).beats(Evidence(5, 5))
    assert Evidence(6, 0).beats(Evidence(5, 0))


def test_one_linked_pair_of_tracks_is_no_evidence():
    sets, different = tracks(40, pose=5, seed=0), np.ones((40, 40), bool)
    one, many = np.arange(40).clip(1), np.arange(40) // 2
    assert SiteTrials(one, different).evidence(sets, cosine).between_tracks == 0
    assert SiteTrials(many, different).evidence(sets, cosine).between_tracks > 0


def test_too_few_people_are_refused():
    with pytest.raises(ValueError, match="Only 3 people"):
        everyone_differs(3)
