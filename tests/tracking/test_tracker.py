import pickle

import numpy as np
import pytest

from detection import Detections
from detection.boxes import iou
from pipeline.simulator import Scene, Walker
from pipeline.video import Frame
from tracking import Associator, Tracker, TrackletRecorder, fill_path
from tracking.assignment import assign
from tracking.tracklets import FRAME


def people_at(*lefts, score=0.9):
    boxes = np.array([[left, 50.0, 40, 100] for left in lefts]).reshape(-1, 4)
    return Detections(boxes, np.full(len(lefts), score))


def tracklets(detect, seconds, fps=5):
    tracker, recorder = Tracker(), TrackletRecorder()
    for frame in range(seconds * fps):
        recorder.add(frame + 1, frame / fps, tracker.update(frame / fps, None, detect(frame / fps)))
    return [piece.path[:, FRAME].astype(int).tolist() for piece in recorder.take(final=True)]


def test_assignment_is_optimal_where_greedy_is_not():
    assert assign(np.array([[0.9, 0.8], [0.7, -5]])) == [(0, 1), (1, 0)]
    assert assign(np.array([[0.9, 0.1], [0.1, -5]])) == [(0, 0)]


@pytest.mark.parametrize("seed", range(5))
def test_a_steady_walker_keeps_one_id_with_40_per_cent_of_frames_dropped(seed):
    tracker, kept = Tracker(), np.random.default_rng(seed).random(150) > 0.4
    steps = [tracker.update(t, None, people_at(100 * t)) for t in np.flatnonzero(kept) / 25]
    assert {tuple(step.ids) for step in steps} == {(1,)}


def test_frames_with_nobody_give_an_empty_result_of_the_usual_shape():
    tracker, grey = Tracker(), np.zeros((200, 200), np.uint8)
    steps = [(0, Detections.empty()), (1, people_at(9)), (2, Detections.empty()), (3, None)]
    first, _, _, later = (tracker.update(time, grey, found) for time, found in steps)
    for nobody in (first, later):
        assert nobody.boxes.shape == (0, 4)
        assert nobody.ids.shape == nobody.scores.shape == nobody.confirmed.shape == (0,)


def test_two_interleaved_trackers_each_equal_their_solo_run():
    scripts = [lambda t: people_at(80 * t, 400 - 50 * t), lambda t: people_at(300 * (t // 2))]
    times = np.arange(30) / 5
    solo = []
    for script in scripts:
        tracker = Tracker()
        solo.append([tracker.update(time, None, script(time)) for time in times])
    trackers = [Tracker(), Tracker()]
    for step, time in enumerate(times):
        for tracker, script, alone in zip(trackers, scripts, solo, strict=True):
            np.testing.assert_equal(
                vars(tracker.update(time, None, script(time))), vars(alone[step])
            )


def test_flow_carries_a_box_round_a_turn_without_detections():
    scene = Scene([Walker(1, [(0, 200, 300), (1.5, 350, 300), (3, 200, 300)])])
    tracker = Tracker(patience=5)
    for frame in scene.frames(2.8, 15):
        truth = scene.boxes(frame.time)[1]
        found = Detections(truth, np.array([0.9])) if frame.time < 0.8 else None
        tracked = tracker.update(frame.time, frame.grey(), found)
        assert iou(tracked.boxes, truth) > 0.4


def test_a_reused_frame_buffer_tracks_as_fresh_arrays_do():
    scene, buffer = (
        Scene([Walker(1, [(0, 200, 300), (2, 400, 300)])]),
        np.empty((360, 640), np.uint8),
    )
    fresh, reusing = Tracker(), Tracker()
    for step in range(5):
        grey = buffer[:] = Frame.from_array(scene.render(step / 15), 1, 0).grey()
        found = None if step else Detections(scene.boxes(0)[1], np.array([0.9]))
        expected = fresh.update(step / 15, grey, found).boxes
        assert (reusing.update(step / 15, buffer, found).boxes == expected).all()


def test_a_tracklet_runs_from_its_first_detection_to_its_last():
    found = tracklets(lambda t: people_at(60 * t) if t < 2 and t != 1 else people_at(), 4)
    assert found == [list(range(1, 11))]


def test_weak_detections_continue_a_tracklet_but_start_none():
    assert tracklets(lambda t: people_at(60 * t, score=0.3), 4) == []
    assert len(tracklets(lambda t: people_at(60 * t, score=0.9 if t < 1 else 0.3), 4)[0]) == 20


def test_a_doubtful_box_is_believed_only_if_it_moves():
    assert tracklets(lambda t: people_at(100, score=0.55), 10) == []
    assert len(tracklets(lambda t: people_at(30 * t, score=0.55), 10)) == 1
    assert len(tracklets(lambda t: people_at(100, score=0.9), 10)) == 1


@pytest.mark.parametrize(("looks", "lefts"), [(None, [200, 0]), (np.eye(2), [0, 200])])
def test_looks_tell_turning_back_from_crossing(looks, lefts):
    tracker = Tracker()
    for step in range(21):
        apart = 10 * abs(step - 10)
        tracked = tracker.update(step / 5, None, people_at(100 - apart, 100 + apart), looks)
    assert tracked.boxes[:2, 0] == pytest.approx(lefts, abs=5)


def test_a_lost_box_does_not_take_a_stranger_who_comes_to_its_place():
    tracker, (red, blue) = Tracker(), np.eye(2)[:, None]
    steps = [*[(people_at(100), red)] * 3, (people_at(), None), (people_at(100), blue)]
    for step, (found, looks) in enumerate(steps):
        tracked = tracker.update(step / 5, None, found, looks)
    assert tracked.ids[tracked.scores > 0].tolist() == [2]


def test_a_time_lapse_is_tracked():
    tracker = Tracker()
    assert [tracker.update(2.0 * n, None, people_at(5 * n)).ids[0] for n in range(4)] == [1] * 4


def test_time_must_advance_until_a_reset():
    tracker = Tracker()
    tracker.update(1, None, people_at(0, 200))
    with pytest.raises(ValueError, match="in order"):
        tracker.update(1, None)
    tracker.reset()
    assert tracker.update(0, None, people_at(0)).ids.tolist() == [1]


def test_100_000_steps_of_short_tracks_leave_no_state_behind():
    # A step's work depends only on the state, so flat state means flat step time too.
    tracker, recorder, associator = Tracker(), TrackletRecorder(), Associator()
    sizes, decided = [], 0
    for step in range(100_000):
        time, visit = step / 5, step // 20
        found = people_at(visit % 7 * 300 + step % 20 * 8) if step % 20 < 4 else None
        recorder.add(step, time, tracker.update(time, None, found))
        if step % 5 == 0:
            for piece in recorder.take():
                associator.add(piece, np.ones((1, 4)))
            decided += len(associator.decide(time))
        if step % 10_000 == 9_999:
            sizes.append(len(pickle.dumps([tracker._targets, recorder, associator])))
    assert decided == 5_000
    assert max(sizes) < 1.1 * sizes[0]


def test_filling_a_path_keeps_straight_motion_exact():
    frames = np.array([3.0, 5, 7, 30, 32])
    path = np.column_stack(
        [frames, frames / 10, 4 * frames, *np.full((4, 5), [[50], [40], [100], [0.8]])]
    )
    path[1, -1] = 0
    every = np.arange(3, 33)
    expected = np.column_stack(
        [every, every / 10, 4 * every, *np.full((4, 30), [[50], [40], [100], [0.8]])]
    )
    assert fill_path(path) == pytest.approx(expected)
    assert fill_path(path[:1]) == pytest.approx(path[:1])


def test_a_path_of_only_carried_boxes_is_filled():
    path = np.array([[frame, frame / 10, 5 * frame, 20, 40, 100, 0] for frame in (1, 2, 3)])
    assert fill_path(path[::2]) == pytest.approx(path)
