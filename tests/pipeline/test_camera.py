"""A camera's stages on pixels, with the real detector, tracker and matcher."""

import cv2
import numpy as np
import pytest

from detection import AcfDetector, Detections
from detection.boxes import crop, iou
from pipeline import Settings, track_video
from pipeline.camera.cadence import Cadence
from pipeline.camera.camera import Camera
from pipeline.camera.crops import CropPicker, choose_varied, decode_crop
from pipeline.camera.stages import CameraStages
from pipeline.simulator import Occluder, Scene, Walker
from pipeline.simulator.outfits import varied_outfits
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes

STROLL = Scene([Walker(1, [(0, 60, 300), (5, 580, 300)])])


def pieces_of(frames, found=None, threads=1):
    if found:
        stages = CameraStages(Matcher(), Settings().tracking)
        batches = [
            *filter(None, [stages.step(one, lambda *_: found) for one in frames]),
            stages.finish(),
        ]
    else:
        batches = Camera(AcfDetector(), Matcher(), Settings()).batches(frames, threads)
    return [piece for batch in batches for piece in batch.pieces]


def ids_on(rows, truth, person, share=0.85):
    """The ids of the boxes on a person, over the frames where they are in clear view."""
    clear, ids = truth[(truth[:, 1] == person) & (truth[:, 6] > 0)], []
    for true in clear:
        here = rows[rows[:, 0] == true[0]]
        overlap = iou(here[:, 2:6], true[None, 2:6])[:, 0]
        ids += here[(overlap > 0.5) & (overlap == overlap.max(initial=0)), 1].tolist()
    assert len(ids) > share * len(clear)
    return set(ids)


@pytest.mark.parametrize("fps", [7, 25, 30000 / 1001, 60])
def test_the_cadence_keeps_its_rate_and_ignores_rounding(fps):
    times, exact, rounded = np.arange(round(20 * fps)) / fps, Cadence(5), Cadence(5)
    due = [exact.is_due(time) for time in times]
    assert sum(due) == pytest.approx(100, abs=1)
    assert sum(rounded.is_due(round(time, 3)) for time in times) == sum(due)


def test_a_walker_keeps_one_id_with_40_per_cent_of_frames_dropped():
    random = np.random.default_rng(0)
    frames = (frame for frame in STROLL.frames(5, 25) if random.random() > 0.4)
    assert {piece.tracklet for piece in pieces_of(frames)} == {1}


def test_timestamps_rounded_to_milliseconds_give_the_same_tracks():
    exact = list(STROLL.frames(3, 30))
    rounded = [Frame.from_array(one.rgb(), one.number, round(one.time, 3)) for one in exact]
    expected = pieces_of(exact)
    assert expected
    assert pieces_of(rounded) == expected


def test_decoding_ahead_in_a_thread_changes_nothing():
    frames = list(STROLL.frames(3, 30))
    assert pieces_of(frames, threads=4) == pieces_of(frames, threads=1) != []


def test_a_video_with_nobody_gives_no_rows(tmp_path, write_scene):
    assert track_video(write_scene(tmp_path / "empty.mp4", Scene([]), 2)).shape == (0, 7)


def test_a_walker_passes_behind_someone_standing(tmp_path, write_scene):
    scene = Scene([Walker(1, [(0, 320, 330)]), Walker(2, [(0, 80, 300), (5, 560, 300)])])
    rows, truth = track_video(write_scene(tmp_path / "a.mp4", scene, 5)), scene.truth(5, 15)
    assert sorted([*ids_on(rows, truth, 1), *ids_on(rows, truth, 2)]) == [1, 2]


def test_a_walker_hidden_for_three_seconds_keeps_their_id(tmp_path, write_scene):
    walker = Walker(1, [(0, 30, 400), (7.4, 770, 400)])
    scene = Scene([walker], [Occluder(220, 580)], size=(800, 480))
    rows = track_video(write_scene(tmp_path / "a.mp4", scene, 7.4))
    assert ids_on(rows, scene.truth(7.4, 15), 1) == {1}


@pytest.mark.parametrize(
    ("edge", "head_start", "outfits"),
    [
        (680, 0.3, (0, 1)),
        (680, 0.7, (2, 3)),
        (-40, 0.5, (4, 5)),
        (-40, 0.9, (6, 7)),
        (680, 0.5, (3, 3)),
    ],
)
def test_someone_who_enters_where_another_leaves_gets_their_own_id(
    tmp_path, write_scene, edge, head_start, outfits
):
    first, second = (varied_outfits(8)[index] for index in outfits)
    inside, entry = 380 if edge > 0 else 260, 2.6 - head_start
    leaves, enters = [(0, inside, 300), (2.6, edge, 300)], [(entry, edge, 304), (5, inside, 304)]
    scene = Scene([Walker(1, leaves, first), Walker(2, enters, second)])
    rows, truth = track_video(write_scene(tmp_path / "a.mp4", scene, 5)), scene.truth(5, 15)
    assert (ids_on(rows, truth, 1, 0.75), ids_on(rows, truth, 2, 0.75)) == ({1}, {2})


def test_two_who_meet_and_turn_back_keep_their_ids(tmp_path, write_scene):
    left, right = (
        [(0, 100, 300), (2, 320, 300), (4, 100, 300)],
        [(0, 540, 306), (2, 320, 306), (4, 540, 306)],
    )
    scene = Scene([Walker(1, left), Walker(2, right)])
    rows, truth = track_video(write_scene(tmp_path / "a.mp4", scene, 4)), scene.truth(4, 15)
    apart = truth[abs(truth[:, 0] - 31) > 8]
    assert not ids_on(rows, apart, 1) & ids_on(rows, apart, 2)


def test_boxes_off_the_frame_or_tiny_leave_the_others_their_own_descriptors():
    rgb = np.zeros((200, 300, 3), np.uint8)
    rgb[:, :150, 0] = rgb[:, 150:, 2] = 220
    red, blue = [20, 40, 40, 100], [220, 40, 40, 100]
    boxes = np.array([red, [900, 40, 40, 100], blue, [5, 5, 1, 1], [290, 5, 2, 2], [9, 9, 0, 0]])
    frames = [Frame.from_array(rgb, number, number / 10) for number in range(1, 6)]
    pieces = pieces_of(frames, Detections(boxes.astype(float), np.full(6, 0.9)))
    vectors = {piece.tracklet: piece.unpack()[1] for piece in pieces}
    assert [len(vectors[tracklet]) for tracklet in range(1, 6)] == [1, 0, 1, 1, 1]
    expected = Matcher().describe([crop(rgb, np.array(red)), crop(rgb, np.array(blue))])
    found = np.concatenate([vectors[tracklet][:1] for tracklet in (1, 3, 4, 5)])
    assert Matcher().compare(found, expected).argmin(1).tolist() == [0, 1, 0, 1]


def test_the_sharp_unoccluded_crop_is_picked():
    rgb, (box,) = STROLL.render(2), STROLL.boxes(2)[1]
    views = [
        (cv2.GaussianBlur(rgb, None, 3), [box]),
        (rgb, [box, box + np.array([15, 10, 0, 0])]),
        (rgb, [box]),
        (rgb[:, : int(box[0] + box[2] / 2)], [box]),
    ]
    picker = CropPicker()
    for number, (pixels, boxes) in enumerate(views, 1):
        ones = np.ones(len(boxes))
        tracked = TrackedBoxes(
            np.arange(len(boxes)), np.array(boxes), 0.9 * ones, ones > 0, ones < 0
        )
        picker.consider(Frame.from_array(pixels, number, number / 10), tracked)
    (best,) = picker.take(0)
    assert best.frame == 3
    below_headroom = decode_crop(best.jpeg)[-len(crop(rgb, box)) :]
    assert abs(below_headroom.astype(int) - crop(rgb, box)).mean() < 5


def test_varied_crops_beat_near_copies_unless_they_are_poor():
    vectors = np.array([[0, 0], [0.01, 0], [1, 0], [0, 1.2], [0, 0]])
    assert choose_varied(vectors, np.array([0.9, 0.85, 0.6, 0.001, 0.1]), 3) == [0, 2, 1]
    assert sorted(choose_varied(np.zeros((3, 2)), np.zeros(3), 5)) == [0, 1, 2]


@pytest.mark.parametrize(
    "scores", [(0.8, 0.95), (0.2, 0.4), (80, 90), (20, 140), (-1, -1), (-3, 2)]
)
def test_stored_detections_are_tracked_whatever_their_scores(tmp_path, write_scene, scores):
    truth = STROLL.truth(3, 15)
    given = truth.copy()
    given[:, 1], given[:, 6] = -1, np.random.default_rng(0).uniform(*scores, len(truth))
    rows = track_video(write_scene(tmp_path / "a.mp4", STROLL, 3), given[::-1])
    assert ids_on(rows, truth, 1) == {1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows - rows[0, 0] * np.eye(7)[0], "first frame is 0"),
        (lambda rows: rows + 900 * np.eye(7)[0], "first frame is 902"),
        (lambda rows: rows / [1, 1, 640, 360, 640, 360, 1], "fractions"),
        (lambda rows: rows + np.pad(rows[:, 2:4], ((0, 0), (4, 1))), "corners"),
        (lambda rows: rows * [1, 1, 3, 3, 3, 3, 1], "outside its 640×360"),
    ],
)
def test_detections_that_do_not_fit_the_video_are_refused(two_cameras, change, message):
    with pytest.raises(ValueError, match=message):
        track_video(two_cameras.videos[0], change(two_cameras.truth["gate"]))


@pytest.mark.parametrize(("fps", "detections_per_second"), [(15, 1), (15, 2), (1, 5), (2, 5)])
def test_slow_video_and_rare_detection_still_track(
    tmp_path, write_scene, fps, detections_per_second
):
    video = write_scene(tmp_path / "a.mp4", STROLL, 5, fps)
    rows = track_video(video, settings=Settings(detection={"per_second": detections_per_second}))
    assert set(rows[:, 1]) == {1}
    assert len(rows) > 3.5 * fps
