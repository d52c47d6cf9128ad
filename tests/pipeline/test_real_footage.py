"""Accuracy on real footage, by an independent scorer. A drop from the recorded figures fails."""

import numpy as np
import pytest

from pipeline import detect_video, read_mot, track_video

SLACK = 3  # another processor rounds differently, and one changed link moves a sequence's HOTA
RECORDED = {  # AP50, HOTA
    "PETS09-S2L1": (89.3, 58.2),
    "TUD-Stadtmitte": (82.7, 56.4),
    "ADL-Rundle-6": (61.6, 45.8),
}


@pytest.fixture(scope="module")
def sequences(shared_data):
    folders = [shared_data / "mot" / name for name in RECORDED]
    return [(next(folder.glob("video.*")), read_mot(folder / "gt.txt")) for folder in folders]


def test_detection(sequences, scorer):
    for (video, truth), (recorded, _) in zip(sequences, RECORDED.values(), strict=True):
        found = np.concatenate(list(detect_video(video)))
        assert scorer.score_detections(truth, found)["AP50"] > recorded - 0.5


def test_tracking(sequences, scorer):
    scores = [scorer.score_tracks([(truth, track_video(video))]) for video, truth in sequences]
    recorded = np.mean([hota for _, hota in RECORDED.values()])
    assert np.mean([score["HOTA"] for score in scores]) > recorded - SLACK
