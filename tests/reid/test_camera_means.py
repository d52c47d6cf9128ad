import numpy as np
import pytest

from reid.camera_means import REACH, local_means, site_mean


def totals(vectors):
    """Of tracks of one crop each."""
    return vectors.sum(0), len(vectors), len(vectors)


def centred(periods, site):
    """A camera's {period number: vectors}, each less its mean."""
    sums, crops, tracks = map(np.array, zip(*map(totals, periods.values()), strict=True))
    camera = totals(np.vstack([*periods.values()]))
    means = local_means(np.array([*periods]), sums, crops, tracks, camera, totals(site))
    return [vectors - mean for vectors, mean in zip(periods.values(), means, strict=True)]


def rank_one(probes, gallery):
    nearest = np.linalg.norm(probes[:, None] - gallery, axis=2).argmin(1)
    return (nearest == np.arange(len(probes))).mean()


def test_subtracting_each_cameras_mean_undoes_a_shift_that_hides_every_match():
    random = np.random.default_rng(0)
    people, shifts = random.normal(size=(300, 16)), random.normal(0, 5, (2, 16))
    gate, lobby = people + shifts[0], people + shifts[1]
    site = np.vstack([gate, lobby])
    assert rank_one(gate, lobby) < 0.1
    assert rank_one(*centred({0: gate}, site), *centred({0: lobby}, site)) > 0.95


def test_the_mean_keeps_up_with_light_that_fades_through_the_evening():
    random = np.random.default_rng(1)
    people, dusk = random.normal(size=(40, 16)), random.normal(0, 3, 16)
    periods = {number: people + dusk * number / 11 for number in range(12)}
    early, *_, late = centred(periods, np.vstack([*periods.values()]))
    assert rank_one(periods[0], periods[11]) < 0.3
    assert rank_one(early, late) == 1


def test_a_camera_that_has_seen_one_person_does_not_erase_them():
    person, offset = np.array([[1.0, 0]]), np.array([500.0, -70])
    site = np.vstack([offset + person, np.tile(offset, (9, 1))])
    (left,) = centred({0: offset + person}, site)
    assert left == pytest.approx(person * 0.9 * (3 / 4) * (8 / 9))
    assert offset + person - site_mean(totals(site)) == pytest.approx(person * 0.9)


def test_a_period_depends_on_no_other_beyond_reach():
    sums, counts, always = np.array([[3.0], [50.0]]), np.array([2, 2]), (np.array([53.0]), 4, 4)
    alone = local_means(np.array([0]), sums[:1], counts[:1], counts[:1], always, always)
    near, far = (
        local_means(np.array([0, number]), sums, counts, counts, always, always)[0]
        for number in (REACH, REACH + 1)
    )
    assert far == alone[0] < near
