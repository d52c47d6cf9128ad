import numpy as np
import pytest

from detection import AcfDetector
from detection.acf import box_fit, window
from detection.boxes import iou
from detection.halvings import Halvings
from detection.training import AcfModel, TrainingImage, train_detector, train_refiner
from detection.training.boosting import boost
from detection.training.negatives import _holds_nobody
from pipeline.simulator import Scene, Walker


def test_boosting_learns_a_rule_that_no_single_split_can():
    random = np.random.default_rng(0)
    values = random.integers(0, 256, (32, 3000), np.uint8)
    is_person = (values[3] >= 100) & (values[20] < 150)
    _, scores = boost(values, is_person, 150, 2, random)
    assert ((scores > 0) == is_person).mean() > 0.99


def test_the_box_fit_recovers_a_linear_rule_and_leaves_unknown_widths_alone():
    random = np.random.default_rng(0)
    windows = random.integers(0, 256, (3000, window.FEATURES), np.uint8)
    values = windows[:, box_fit.FEATURES]
    boxes = np.tile([10.0, 20, 41, 100], (3000, 1))
    truth = boxes + np.outer(values[:, 5] / 50, [1, 0, 0, 0])
    targets = box_fit.corrections(boxes, truth) + np.array([0, 0, np.nan, 0])
    weights = box_fit.learn_weights(windows, targets, ridge=1e-3)
    assert box_fit.fit_boxes(weights, values, boxes) == pytest.approx(truth, abs=0.01)


def test_background_is_taken_only_where_nobody_can_be():
    person, crowd = np.array([[100.0, 0, 80, 200]]), np.array([[400.0, 0, 300, 200]])
    windows = {
        "the person": ([105, 5, 80, 200], False, False),
        "their legs": ([120, 110, 36, 90], True, True),
        "beside them": ([250, 0, 80, 200], True, False),
        "too small to have been annotated": ([250, 0, 20, 50], False, False),
        "in the crowd": ([450, 0, 80, 200], False, False),
    }
    boxes, in_scene, in_crop = map(np.array, zip(*windows.values(), strict=True))
    assert (_holds_nobody(boxes, TrainingImage(None, person, crowd)) == in_scene).all()
    assert (_holds_nobody(boxes, TrainingImage(None, person, crowd, is_crop=True)) == in_crop).all()


def crossing(person, background):
    return Scene(
        [Walker(person, [(0, 60, 250), (4, 580, 340)])], background=background, seed=person
    )


def test_a_trained_model_finds_people_it_has_not_seen():
    scenes = [crossing(person, ["plaza", "hall"][person % 2]) for person in range(1, 7)]
    images = [
        TrainingImage(lambda scene=scene, time=time: scene.render(time), scene.boxes(time)[1])
        for scene in scenes
        for time in (0.3, 1.4, 2.5, 3.6)
    ]
    rounds = []
    model = train_detector(images, trees=64, windows=3000, checkpoint=rounds.append)
    assert [len(each.leaves) for each in rounds] == [2, 8, 32, 64]
    stranger = crossing(7, "plaza")
    for time in (0.5, 2, 3.5):
        best = AcfDetector(model).detect(stranger.render(time))[:1]
        assert iou(best.boxes, stranger.boxes(time)[1]) > 0.6
        assert best.scores > 0.5


def test_a_refiner_learns_to_score_and_to_move_boxes(tmp_path):
    scenes = [crossing(person, "hall") for person in range(1, 5)]
    images = [
        TrainingImage(lambda scene=scene, time=time: scene.render(time), scene.boxes(time)[1])
        for scene in scenes
        for time in (0.3, 2, 3.6)
    ]
    train_refiner(AcfModel.load(), images, steps=120, batch=32).save(tmp_path / "model.npz")
    refiner = AcfModel.load(tmp_path / "model.npz").refiner
    person = scenes[0].boxes(1)[1]
    boxes = person + np.outer([-0.1, 0.1, 2], [person[0, 3], 0, 0, 0])
    fitted, log_odds = refiner.refine(Halvings(scenes[0].render(1)), boxes)
    assert log_odds[:2].min() > log_odds[2] + 1
    assert fitted[1, 0] - fitted[0, 0] < 0.8 * (boxes[1, 0] - boxes[0, 0])


def test_training_without_people_is_refused():
    with pytest.raises(ValueError, match="boxes of people"):
        train_detector([TrainingImage(lambda: np.zeros((99, 99, 3), np.uint8))])
