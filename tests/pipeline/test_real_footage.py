"""Accuracy on real footage, by an independent scorer. A drop from the recorded figures fails."""

import numpy as np
import pytest

from pipeline import detect_video, read_mot, track_video

AP = {"PETS09-S2L1": 92.1, "TUD-Stadtmitte": 86.2, "ADL-Rundle-6": 66.4}
TRACKS = {  # mean HOTA, mean IDF1, all switches
    None: (62.2, 82.8, 11),
    "det-acf.txt": (49.4, 68.3, 41),
}
# Another processor rounds differently, and one changed link moves a sequence by a few points.
AP_SLACK, HOTA_SLACK, IDF1_SLACK, SWITCH_SLACK = 0.5, 2, 2.5, 12


@pytest.fixture(scope="module")
def sequences(shared_data):
    folders = [shared_data / "mot" / name for name in AP]
    return [(next(folder.glob("video.*")), read_mot(folder / "gt.txt")) for folder in folders]


def test_detection(sequences, scorer):
    for (video, truth), recorded in zip(sequences, AP.values(), strict=True):
        found = np.concatenate(list(detect_video(video)))
        assert scorer.score_detections(truth, found)["AP50"] > recorded - AP_SLACK


@pytest.mark.parametrize("detections", TRACKS)
def test_tracking(sequences, scorer, detections):
    scores = [
        scorer.score_tracks([(truth, track_video(video, detections and video.parent / detections))])
        for video, truth in sequences
    ]
    hota, idf1, switches = TRACKS[detections]
    assert np.mean([score["HOTA"] for score in scores]) > hota - HOTA_SLACK
    assert np.mean([score["IDF1"] for score in scores]) > idf1 - IDF1_SLACK
    assert sum(score["switches"] for score in scores) < switches + SWITCH_SLACK
