from dataclasses import replace
from itertools import pairwise

import pytest

from pipeline import Recording
from pipeline.runs.clips import sample_clips, with_start_times


@pytest.fixture(autouse=True)
def lengths_from_names(monkeypatch):
    monkeypatch.setattr(Recording, "source_seconds", lambda self: float(self.source.split("-")[0]))


def spans(clips, camera):
    return [
        ((one.started_at or 0) + one.offset, one.duration) for one in clips if one.camera == camera
    ]


@pytest.mark.parametrize("seed", range(5))
def test_every_camera_gets_the_same_separate_intervals(seed):
    whole = [Recording("gate", "1000", started_at=100), Recording("hall", "900", started_at=350)]
    clips = sample_clips(whole, 7, 100, seed)
    starts = [start for start, _ in spans(clips, "gate")]
    assert spans(clips, "gate") == spans(clips, "hall") == [(start, 100) for start in starts]
    assert len(starts) == 7 and starts[0] >= 350 and starts[-1] <= 1000
    assert all(later - earlier >= 100 for earlier, later in pairwise(starts))
    assert clips == sample_clips(whole, 7, 100, seed) != sample_clips(whole, 7, 100, seed + 1)


def test_a_clip_crosses_from_one_file_to_the_next():
    whole = [Recording("gate", "60-a"), Recording("gate", "40-b"), Recording("hall", "100")]
    found = [(one.source, one.offset, one.duration) for one in sample_clips(whole, 1, 100)]
    assert found == [("60-a", 0, 60), ("40-b", 0, 40), ("100", 0, 100)]


def test_clips_avoid_the_time_that_a_camera_missed():
    whole = [
        Recording("gate", "100-a", started_at=0),
        Recording("gate", "100-b", started_at=500),
        Recording("hall", "600", started_at=0),
    ]
    assert spans(sample_clips(whole, 2, 100), "hall") == [(0, 100), (500, 100)]
    with pytest.raises(ValueError, match="200 s together, which holds 2 clips of 100 s, not 3"):
        sample_clips(whole, 3, 100)
    with pytest.raises(ValueError, match="600 has no start time"):
        sample_clips([*whole[:2], replace(whole[2], started_at=None)], 1, 100)


def test_one_stray_date_does_not_part_cameras(monkeypatch, caplog):
    stated = {"a": 1e9, "b": 1e9 + 60}
    monkeypatch.setattr(Recording, "start_time", lambda self: stated.get(self.source))
    a, b, c = (Recording(name, name) for name in "abc")
    assert with_start_times([a, c]) == [a, c]
    assert "taken to start together" in caplog.text
    assert [one.started_at for one in with_start_times([a, b])] == [1e9, 1e9 + 60]
    assert "Start times from the files" in caplog.text


def test_one_camera_cannot_film_two_files_at_once(monkeypatch):
    stated = {"600-a": 1e9, "600-exported-next": 1e9 + 15, "600-filmed-next": 1e9 + 599}
    monkeypatch.setattr(Recording, "start_time", lambda self: stated[self.source])
    first, exported, filmed = (Recording("gate", name) for name in stated)
    assert with_start_times([first, exported]) == [first, exported]
    assert with_start_times([first, filmed])[1].started_at == 1e9 + 599
