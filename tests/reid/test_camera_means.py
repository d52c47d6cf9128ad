import numpy as np
import pytest

from reid.camera_means import CameraMeans


def test_subtracting_each_cameras_mean_undoes_a_shift_that_hides_every_match():
    random = np.random.default_rng(0)
    people, shifts = random.normal(size=(300, 16)), random.normal(0, 5, (2, 16))
    gate, lobby = people + shifts[0], people + shifts[1]
    means = CameraMeans().add("gate", gate.sum(0), 300)
    for half in np.split(lobby, 2):
        means.add("lobby", half.sum(0), 150)

    def rank_one(probes, gallery):
        nearest = np.linalg.norm(probes[:, None] - gallery, axis=2).argmin(1)
        return (nearest == np.arange(300)).mean()

    assert rank_one(gate, lobby) < 0.1
    assert rank_one(means.subtract(gate, "gate"), means.subtract(lobby, "lobby")) > 0.95


def test_a_camera_that_has_seen_one_person_does_not_erase_them():
    person, offset = np.array([[1.0, 0]]), np.array([500.0, -70])
    means = CameraMeans().add("gate", 8 * (offset + person[0]), 8).add("hall", 72 * offset, 72)
    assert means.subtract(offset + person, "gate") == pytest.approx(person * (1 - 10.4 / 32))
    assert means.subtract(offset + person, "elsewhere") == pytest.approx(person * 0.9)
    assert CameraMeans().subtract(person) == pytest.approx(person)
