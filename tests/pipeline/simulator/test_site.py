import cv2
import numpy as np
import pytest

from pipeline.mot.text import read_mot
from pipeline.simulator import simulate_site
from pipeline.video import open_source


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return simulate_site(tmp_path_factory.mktemp("site"))


def test_everyone_visits_every_camera_one_at_a_time(site):
    assert len(site.truth) == 3
    for truth in site.truth.values():
        for person in range(1, 9):
            assert truth[truth[:, 1] == person, 6].sum() > 2 * site.fps
    rows = np.concatenate(list(site.truth.values()))
    assert len(np.unique(rows[:, :2], axis=0)) == len(rows)
    assert rows[:, 5].min() >= 90 and rows[:, 5].max() <= 200


def test_people_hide_each_other(site):
    for truth in site.truth.values():
        inside = (truth[:, 2] > 0) & (truth[:, 2] + truth[:, 4] < 640)
        assert np.any(truth[inside, 6] == 0)


def test_the_files_agree_with_the_truth(site):
    for camera, video in site.videos.items():
        truth = site.truth[camera]
        np.testing.assert_allclose(read_mot(video.with_name(f"{camera}-truth.txt")), truth)
        with open_source(video) as source:
            assert (source.fps, source.frame_count) == (15, 480)
            pictures = {frame.number: frame.rgb() for frame in source if frame.number % 30 == 0}
        empty = np.median(list(pictures.values()), axis=0).astype(np.uint8)
        for number, picture in pictures.items():
            changed = cv2.absdiff(picture, empty).max(axis=2) > 30
            unexplained = changed.copy()
            for row in truth[truth[:, 0] == number]:
                left, top, width, height = row[2:6].astype(int)
                box = np.s_[top : top + height + 8, max(left, 0) : max(left + width, 0)]
                assert row[6] == 0 or changed[box].mean() > 0.15
                unexplained[box] = False
            assert unexplained.sum() < 300 + 0.1 * changed.sum()


def test_the_seed_decides_everything(tmp_path):
    steps = []
    first = simulate_site(tmp_path / "a", 3, 2, seed=1, progress=lambda *step: steps.append(step))
    again = simulate_site(tmp_path / "b", 3, 2, seed=1)
    other = simulate_site(tmp_path / "c", 3, 2, seed=2)
    for camera, video in first.videos.items():
        assert video.read_bytes() == again.videos[camera].read_bytes()
        assert not np.array_equal(first.truth[camera], other.truth[camera])
    assert steps == [(done, 90) for done in range(1, 91)]


@pytest.mark.parametrize("settings", [{"people": -1}, {"seconds": 0}, {"seconds": float("nan")}])
def test_impossible_sites_write_nothing(tmp_path, settings):
    with pytest.raises(ValueError, match="Cannot simulate"):
        simulate_site(tmp_path, **settings)
    assert not list(tmp_path.iterdir())
