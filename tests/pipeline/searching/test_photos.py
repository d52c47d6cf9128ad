import cv2
import numpy as np
import pytest

from detection.boxes import crop, iou
from pipeline.searching.photos import figures, find_people, probe_crop
from pipeline.simulator import Scene, Walker

SCENE = Scene([Walker(1, [(0, 480, 300)]), Walker(2, [(0, 160, 330)])])


@pytest.mark.parametrize("zoom", [1, 6])
def test_people_are_found_from_left_to_right_in_the_photos_own_pixels(zoom):
    boxes = SCENE.boxes(0)[1]
    found = find_people(cv2.resize(SCENE.render(0), None, fx=zoom, fy=zoom))
    assert len(found) == 2
    assert iou(found.boxes, zoom * boxes[np.argsort(boxes[:, 0])]).diagonal().min() > 0.6


def test_a_crop_is_taken_as_it_is_and_a_loose_one_is_tightened():
    box = SCENE.boxes(0)[1][0]
    tight = crop(SCENE.render(0), box)
    assert probe_crop(tight) is tight
    loose = probe_crop(crop(SCENE.render(0), np.add(box, (-70, -5, 140, 10))))
    assert loose.shape == pytest.approx(tight.shape, rel=0.3)


def test_a_scene_without_the_person_asked_for_is_refused():
    empty = Scene([]).render(0)
    with pytest.raises(ValueError, match="Nobody"):
        figures(empty)
    with pytest.raises(ValueError, match="Pick 1 to 2"):
        figures(SCENE.render(0), pick=3)
    assert probe_crop(empty, pick=0) is empty


@pytest.mark.parametrize("shape", [(1, 1), (2, 200), (900, 1)])
def test_a_sliver_is_a_crop(shape):
    assert probe_crop(np.zeros((*shape, 3), np.uint8)).shape == (*shape, 3)
