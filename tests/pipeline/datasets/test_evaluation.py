from dataclasses import asdict

import numpy as np
import pytest

from pipeline.evaluation import evaluate, ranking, score_search, tracking, true_people
from pipeline.evaluation import site as evaluating
from pipeline.evaluation.detection import score_detection
from pipeline.evaluation.frames import compare_frames
from pipeline.evaluation.tracking import score_tracking
from pipeline.mot.truth import parse_truth


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_an_independent_scorers(scorer, seed):
    random = np.random.default_rng(seed)
    frames, ids = np.mgrid[1:61, 1:6].reshape(2, -1)
    boxes = np.c_[ids * 25 + frames, np.zeros(300), np.full((300, 2), (40, 100))]
    truth = np.c_[frames, ids, boxes, random.random(300) > 0.1][random.random(300) > 0.1]
    found = np.c_[
        frames, ids + frames // 25, boxes + random.normal(0, 7, (300, 4)), random.random(300)
    ]
    found = found[random.random(300) > 0.2]
    compared = compare_frames(truth, found)
    ours = asdict(score_tracking(compared)) | asdict(score_detection(compared, 60))
    theirs = scorer.score_tracks([(truth, found)]) | scorer.score_detections(truth, found)
    for name, value in theirs.items():
        assert ours[name.lower().removesuffix("50")] == pytest.approx(value)


def test_ids_that_never_touch_are_scored_apart_to_the_same_total(monkeypatch):
    random = np.random.default_rng(0)
    frames, lanes = np.mgrid[1:61, 0:6].reshape(2, -1)
    boxes = np.c_[lanes // 2 * 300 + lanes * 20, np.zeros(360), np.full((360, 2), (40, 100))]
    truth = np.c_[frames, lanes + frames // 20 * 10, boxes, np.ones(360)][lanes > 0]
    noise = random.normal(0, 7, (360, 4))
    found = np.c_[frames, lanes + frames // 10 * 10, boxes + noise, np.ones(360)][lanes < 4]
    compared = compare_frames(truth, found[random.random(len(found)) > 0.2])
    together, sizes, as_sequence = asdict(score_tracking(compared)), [], tracking._as_sequence

    def noting_size(steps):
        sizes.append((sequence := as_sequence(steps))["num_gt_ids"])
        return sequence

    monkeypatch.setattr(tracking, "IDS_AT_ONCE", 1)
    monkeypatch.setattr(tracking, "_as_sequence", noting_size)
    assert asdict(score_tracking(compared)) == pytest.approx(together)
    assert sizes[0] == 20 and max(sizes[1:]) == 2


def test_search_scores_do_not_depend_on_the_blocks_of_probes(staged, monkeypatch):
    staged.truth["hall"][:, 1] = staged.truth["hall"][:, 1].clip(max=3)  # so that some are misses
    together = evaluate(staged.site, staged.truth)
    monkeypatch.setattr(ranking, "PROBES_AT_ONCE", 3)
    assert evaluate(staged.site, staged.truth) == together and together.search.map < 100


def test_the_miss_rate_is_averaged_over_nine_false_alarm_rates():
    truth = np.array([[frame, 1, 0, 0, 10, 10, 1] for frame in (1, 2, 3, 4)], float)
    lefts_and_scores = [(0, 9), (0, 8), (50, 7), (0, 6)]
    found = np.array(
        [[at + 1, 1, left, 0, 10, 10, score] for at, (left, score) in enumerate(lefts_and_scores)],
        float,
    )
    # One false box in 20 frames is 0.05 a frame: three of the nine rates are below that.
    score = score_detection(compare_frames(truth, found), frame_count=20)
    assert score.miss_rate == pytest.approx(100 * 0.5 ** (3 / 9) * 0.25 ** (6 / 9))
    assert score.ap == pytest.approx(100 * (1 + 1 + 0.75) / 4)
    nothing = score_detection(compare_frames(truth, found[:0]), 20)
    assert (nothing.ap, nothing.miss_rate) == (0, 100)


def test_a_site_is_scored_stage_by_stage(staged, scorer):
    scores = evaluate(staged.site, staged.truth)
    gate, hall = scores.cameras
    assert (gate.frames, gate.people, gate.missed, gate.tracks.false) == (1000, 4, [], [5])
    assert (gate.detection.recall, gate.detection.precision, gate.tracking.mota) == (100, 80, 75)
    assert hall.tracks.clean == [6, 7, 8, 9, 10]
    assert (scores.search.probes, scores.search.rank1, scores.search.map) == (8, 100, 100)
    quick = score_search(staged.site, true_people(staged.site, staged.truth))
    assert (quick.probes, quick.first) == (8, 8)
    # People 1 to 4 reach the hall 95, 85, 75 and 65 s before the end, and are never displaced.
    top = scores.persistence[0]
    assert (top.top, top.probes, top.curve[60], top.curve[300], top.lasted) == (1, 4, 100, 0, 100)


def test_mixed_loose_and_missed(stage):
    made = stage([("gate", 0, 1, 1, 2), ("gate", 20, 3), ("gate", 30, 4)])
    truth = made.truth["gate"]
    truth[truth[:, 1] == 3, 2] += 20
    truth[truth[:, 1] == 4, 6] = 0  # not a person to find
    assert true_people(made.site, made.truth) == {1: 1}
    scores = evaluate(made.site, made.truth)
    (gate,) = scores.cameras
    assert asdict(gate.tracks) == {"clean": [], "mixed": [1], "loose": [2, 3], "false": []}
    assert (gate.people, gate.missed, scores.search, scores.persistence) == (3, [3], None, [])


def test_only_the_clips_are_held_against_the_truth(stage):
    made = stage([("gate", 20, 1), ("gate", 65, 2)], clips=[(20, 10), (60, 10), (90, 5)])
    elsewhere = [[frame, 9, 500, 0, 40, 100, 1] for frame in (1, 200, 301, 600, 701, 900, 951)]
    at_the_edges = [[frame, 9, 500, 0, 40, 100, 1] for frame in (201, 300, 601, 700, 901)]
    (gate,) = evaluate(
        made.site, {"gate": np.r_[made.truth["gate"], elsewhere, at_the_edges]}
    ).cameras
    assert gate.frames == 250 and gate.detection.recall == pytest.approx(100 * 40 / 45)


def test_without_trackeval_the_rest_is_scored(staged, monkeypatch, caplog):
    monkeypatch.setattr(evaluating, "has_trackeval", lambda: False)
    scores = evaluate(staged.site, staged.truth)
    assert scores.across_cameras is None and scores.cameras[0].detection.recall == 100
    assert "pip install --no-deps trackeval" in caplog.text


def test_truth_that_cannot_be_right_is_refused(staged, tmp_path):
    row = "1,1,0,0,10,10,1\n"
    for camera, text, message in [
        ("yard", row, "no camera 'yard', only gate, hall"),
        ("gate", row * 2, "id 1 twice in frame 1"),
        ("gate", "1,-1,0,0,10,10,1", "file of detections"),
        ("gate", "0,1,0,0,10,10,1", "from 1"),
        ("gate", "", "no box"),
    ]:
        (tmp_path / "truth.txt").write_text(text)
        with pytest.raises(ValueError, match=message):
            evaluate(staged.site, {camera: tmp_path / "truth.txt"})
    for given, message in (["truth.txt"], "CAMERA=FILE"), (["a=1", "A=2"], "two truth files"):
        with pytest.raises(ValueError, match=message):
            parse_truth(given)


def test_the_time_between_clips_is_not_persistence(stage):
    script = [("gate", 0, 1), ("gate", 3, 2), ("hall", 5, 1), ("hall", 90, 2)]
    made = stage(script, clips=[(0, 10), (90, 10)])
    top = evaluate(made.site, made.truth).persistence[-1]
    assert (top.probes, top.curve[10], top.curve[30]) == (2, 100, 0)  # 15 s and 10 s
