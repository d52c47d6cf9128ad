"""What a camera skips, and that nobody is lost by it."""

from dataclasses import replace

import numpy as np
import pytest

from detection import AcfDetector, Detections
from detection.acf import detector as acf
from detection.acf.model import AcfModel
from detection.boxes import iou
from pipeline import Settings
from pipeline.camera.camera import Camera
from pipeline.camera.perspective import Perspective
from pipeline.camera.together import batches_together, detect_together
from pipeline.camera.view import View
from pipeline.simulator import Scene, Walker
from pipeline.transport.messages import unpack_path
from pipeline.video import Frame
from reid import Matcher
from tracking import TrackedBoxes
from tracking.tracklets import TIME

STANDING = Scene([Walker(1, [(0, 150, 330)]), Walker(2, [(0, 480, 260)])])


@pytest.fixture
def windows(monkeypatch):
    """The number of windows in each level that has been scanned."""
    counts, scan = [], acf.scan

    def counting(model, level, search):
        counts.append(len(level.starts(search)))
        return scan(model, level, search)

    monkeypatch.setattr(acf, "scan", counting)
    return counts


def follow(frames, view=None, detector=None):
    camera = Camera(detector or AcfDetector(), Matcher(), Settings(), view)
    pieces = [piece for batch in camera.batches(frames) for piece in batch.pieces]
    return camera.tracked.boxes[camera.tracked.confirmed], pieces


def test_an_empty_scene_is_scanned_twice_a_minute(windows):
    AcfDetector().detect(Scene([]).render(0))
    whole = sum(windows)
    windows.clear()
    assert follow(Scene([]).frames(35, 2))[1] == []
    assert sum(windows) == 2 * whole


def test_a_lone_walker_costs_a_fraction_of_whole_frames(windows):
    scene = Scene([Walker(1, [(0, 60, 300), (5, 580, 300)])])
    AcfDetector().detect(scene.render(0))
    whole = sum(windows)
    windows.clear()
    boxes, pieces = follow(scene.frames(5, 10))
    assert iou(boxes, scene.boxes(4.9)[1]) > 0.6
    assert {piece.tracklet for piece in pieces} == {1}
    assert sum(windows) < 0.25 * 25 * whole


@pytest.mark.parametrize("refined", [True, False])
def test_someone_who_stops_is_followed_and_stays_searchable(refined):
    scene = Scene([Walker(1, [(0, 100, 300), (2, 300, 300), (60, 300, 300)])])
    model = AcfModel.load() if refined else replace(AcfModel.load(), refiner=None)
    boxes, pieces = follow(scene.frames(25, 5), detector=AcfDetector(model))
    assert iou(boxes, scene.boxes(25)[1]) > 0.6
    assert {(piece.tracklet, piece.scenery) for piece in pieces} == {(1, False)}
    assert sum(len(piece.crops) for piece in pieces) < 20


@pytest.mark.parametrize(("sway", "is_scenery"), [(0, True), (3, False)])
def test_a_figure_that_never_stirs_is_scenery(sway, is_scenery):
    scene = Scene([Walker(1, [(1.5 * n, 300 + n % 2 * sway, 300) for n in range(10)])])
    _, pieces = follow(scene.frames(12, 5))
    assert [pieces[0].scenery, pieces[-1].scenery] == [False, is_scenery]


def test_a_still_picture_of_scenery_gets_one_look_a_second_until_someone_comes():
    post, newcomer = Walker(1, [(0, 500, 300)]), Walker(2, [(12.3, -40, 300), (15, 300, 300)])
    scene = Scene([post, newcomer])
    boxes, pieces = follow(scene.frames(15, 10))
    paths = [unpack_path(piece.path) for piece in pieces if piece.tracklet == 1]
    times = np.concatenate(paths)[:, TIME]
    assert np.histogram(times, [1, 3, 10, 12, 14, 15])[0][[0, 2, 4]].tolist() == [20, 2, 9]
    assert {piece.tracklet for piece in pieces} == {1, 2}
    assert (iou(scene.boxes(14.9)[1], boxes).max(1) > 0.5).all()


def test_scenery_that_walks_off_is_a_person_again():
    scene = Scene([Walker(1, [(0, 300, 300), (11, 300, 300), (13, 500, 300)])])
    verdicts = [piece.scenery for piece in follow(scene.frames(13, 5))[1]]
    assert any(verdicts)
    assert not verdicts[-1]


def test_someone_who_fades_in_too_slowly_to_notice_is_found():
    nobody, both = Scene([]).render(0).astype(float), STANDING.render(0)
    shares = np.linspace(0, 1, 80)
    pictures = ((nobody + share * (both - nobody)).astype(np.uint8) for share in shares)
    boxes, _ = follow(Frame.from_array(rgb, n, n / 10) for n, rgb in enumerate(pictures, 1))
    assert (iou(STANDING.boxes(0)[1], boxes).max(1) > 0.5).all()


def test_a_panning_camera_keeps_its_people():
    wide = Scene(
        [Walker(1, [(0, 500, 300)]), Walker(2, [(0, 700, 340), (4, 400, 340)])], size=(1000, 360)
    )
    lefts = (180 + 150 * np.sin(np.arange(60) / 10)).astype(int)
    frames = [
        Frame.from_array(wide.render(n / 15)[:, left : left + 640], n + 1, n / 15)
        for n, left in enumerate(lefts[:30])
    ]
    boxes, pieces = follow(frames)
    assert (iou(wide.boxes(29 / 15)[1] - [lefts[29], 0, 0, 0], boxes).max(1) > 0.5).all()
    assert {piece.tracklet for piece in pieces} == {1, 2}


@pytest.mark.parametrize(
    ("view", "person"),
    [
        (View(region=[(0, 310), (640, 310), (640, 360), (0, 360)]), 0),
        (View(masks=[[(100, 200), (200, 200), (150, 300)]]), 1),
        (View(min_height=170), 0),
        (View(max_height=115), 1),
    ],
)
def test_a_view_leaves_people_out(view, person):
    scene = Scene([Walker(1, [(0, 150, 350)]), Walker(2, [(0, 480, 225)])])
    boxes, _ = follow(scene.frames(1, 10), view)
    assert iou(boxes, scene.boxes(0)[1]).argmax(1).tolist() == [person]


def test_a_lower_share_of_detections_is_counted_and_keeps_the_track():
    scene = Scene([Walker(1, [(0, 60, 300), (4, 500, 300)])])
    camera = Camera(AcfDetector(), Matcher(), Settings(), live=True)
    camera.detection_share = 0.25
    batches = list(camera.batches(scene.frames(4, 15)))
    assert (camera.detections, camera.skipped_detections) == (5, 15)
    assert {piece.tracklet for batch in batches for piece in batch.pieces} == {1}


def test_perspective_rules_out_heights_only_once_it_has_seen_people():
    perspective, rows, yes = Perspective(), np.array([200.0, 400]), np.ones(1, bool)
    assert perspective.allows(60, rows).all()
    for person, feet in enumerate(np.linspace(200, 400, 20)):
        box = np.array([[0, 100, 30, feet - 100]])
        perspective.learn(TrackedBoxes(np.array([person]), box, np.ones(1), yes, ~yes))
    allowed = [perspective.allows(height, rows).tolist() for height in (30, 70, 200, 300, 500)]
    assert allowed == [[0, 0], [1, 0], [0, 1], [0, 1], [0, 0]]


class Brightest:
    """A batched detector of one white box."""

    def __init__(self, batched):
        self.batched, self.calls = batched, []

    def detect(self, rgb):
        return self.detect_all([rgb])[0]

    def detect_all(self, images):
        self.calls.append(len(images))
        lefts = [rgb[60, :, 0].argmax() for rgb in images]
        return [Detections(np.array([[left, 20.0, 30, 80]]), np.ones(1)) for left in lefts]


def gliding(speed, fps, seconds):
    for index in range(fps * seconds):
        rgb, left = np.zeros((120, 300, 3), np.uint8), 10 + speed * index // fps
        rgb[20:100, left : left + 30] = 255
        yield Frame.from_array(rgb, index + 1, index / fps)


def test_batched_cameras_give_the_same_tracks_in_fewer_calls():
    results, detectors = [], [Brightest(batched=False), Brightest(batched=True)]
    for detector in detectors:
        cameras = [Camera(detector, Matcher(), Settings()) for _ in range(3)]
        sources = [gliding(40, 10, 2), gliding(60, 25, 2), gliding(50, 15, 3)]
        results.append(sorted(batches_together(cameras, sources), key=lambda item: item[0]))
    assert results[0] == results[1]
    assert [one.calls for one in detectors] == [[1] * 35, [3] * 10 + [1] * 5]


def test_another_detector_rests_while_nothing_changes():
    detector = Brightest(batched=True)
    cameras = [Camera(detector, Matcher(), Settings()) for _ in range(2)]
    for frames in zip(gliding(0, 10, 2), gliding(40, 10, 2), strict=True):
        detect_together(cameras, frames)
        for camera, frame in zip(cameras, frames, strict=True):
            camera.step(frame)
    assert detector.calls == [2] + [1] * 9
    assert [camera.tracked.confirmed.tolist() for camera in cameras] == [[True], [True]]
