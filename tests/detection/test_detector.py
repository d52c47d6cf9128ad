from dataclasses import replace

import cv2
import numpy as np
import pytest

from detection import AcfDetector
from detection.acf.model import AcfModel
from detection.boxes import iou
from pipeline.simulator import Scene, Walker


@pytest.fixture(scope="module")
def portrait():
    """A picture just taller than the person in it, and their box."""
    scene = Scene([Walker(1, [(0, 300, 620), (4, 1000, 620)])], size=(1280, 720))
    left, top, width, height = box = scene.boxes(1.9)[1][0]
    corner = np.array([left + width / 2 - 0.45 * height, top - 0.03 * height]).astype(int)
    picture = scene.render(1.9)[corner[1] :, corner[0] :][: int(1.06 * height), : int(0.9 * height)]
    return picture, box - [*corner, 0, 0]


@pytest.mark.parametrize(
    ("frame", "height"),
    [
        ((320, 240), 55),
        ((320, 240), 225),
        ((1920, 1080), 400),
        ((3840, 2160), 58),
        ((3840, 2160), 2000),
    ],
)
def test_people_are_found_from_55_pixels_to_the_frames_height(portrait, frame, height):
    picture, box = portrait
    scale = height / box[3]
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    across, down = frame[0] - small.shape[1], frame[1] - small.shape[0]
    rgb = cv2.copyMakeBorder(
        small, down // 2, down - down // 2, 40, across - 40, cv2.BORDER_REPLICATE
    )
    found = AcfDetector().detect(rgb)
    assert iou(found.boxes[:1], (box * scale + [40, down // 2, 0, 0])[None]) > 0.5
    assert found.scores[0] > 0.5


def test_the_range_of_heights_is_respected(portrait):
    picture, box = portrait
    assert (AcfDetector(max_height=box[3] / 2).detect(picture).boxes[:, 3] < 0.7 * box[3]).all()
    assert len(AcfDetector(min_height=2 * box[3]).detect(picture)) == 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (60, 1), (1, 500), (241, 323)])
def test_an_empty_image_gives_an_empty_result_of_the_usual_shape(shape):
    found = AcfDetector().detect(np.zeros((*shape, 3), np.uint8))
    assert (found.boxes.shape, found.scores.shape) == ((0, 4), (0,))


def test_a_view_gives_what_its_copy_does(portrait):
    view = portrait[0][:, ::-1]
    assert (AcfDetector().detect(view).boxes == AcfDetector().detect(view.copy()).boxes).all()


@pytest.mark.parametrize("image", [np.zeros((99, 99), np.uint8), np.zeros((99, 99, 3))])
def test_other_kinds_of_array_are_refused(image):
    with pytest.raises(ValueError, match="RGB uint8"):
        AcfDetector().detect(image)


def test_a_saved_model_detects_the_same(portrait, tmp_path):
    AcfModel.load().save(tmp_path / "model")
    ours, saved = AcfDetector(), AcfDetector(tmp_path / "model")
    assert (ours.detect(portrait[0]).scores == saved.detect(portrait[0]).scores).all()


def test_files_that_are_not_models_are_refused(tmp_path):
    model = AcfModel.load()
    (tmp_path / "text").write_text("hello")
    np.savez(tmp_path / "other.npz", weights=np.zeros(3))
    replace(model, features=model.features + np.uint16(6000)).save(tmp_path / "outside")
    replace(model, leaves=model.leaves[:, :3]).save(tmp_path / "short")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="is not a detector"):
            AcfDetector(path)
