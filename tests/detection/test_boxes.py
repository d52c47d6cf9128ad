import numpy as np
import pytest

from detection import Detections
from detection.boxes import covered, crop, iou, share_in_frame
from detection.suppression import soften, suppress


def test_overlaps_worked_by_hand():
    big, others = (
        np.array([[0.0, 0, 10, 20]]),
        np.array([[5.0, 0, 10, 20], [2, 2, 5, 4], [30, 0, 1, 1]]),
    )
    assert iou(big, others) == pytest.approx(np.array([[1 / 3, 0.1, 0]]))
    assert covered(others, big)[:, 0] == pytest.approx([0.5, 1, 0])
    assert share_in_frame(np.array([[-5.0, 90, 10, 20]]), (50, 100)) == pytest.approx([0.25])
    assert iou(big, np.empty((0, 4))).shape == (1, 0)


@pytest.mark.parametrize(
    ("box", "shape"),
    [
        ([2, 1, 3, 4], (4, 3)),
        ([-3, -3, 5, 4], (1, 2)),
        ([-9, 0, 4, 4], (4, 0)),
        ([7.5, 0, 9, 1], (1, 1)),
    ],
)
def test_a_crop_is_the_part_inside_the_image(box, shape):
    assert crop(np.zeros((6, 8)), np.array(box)).shape == shape


def test_detections_refuse_mismatched_columns():
    with pytest.raises(ValueError, match=r"\(2, 4\) and \(3,\)"):
        Detections(np.zeros((2, 4)), np.zeros(3))


def test_suppression_averages_one_persons_boxes_and_keeps_a_neighbour():
    boxes = [[4, 0, 40, 100], [0, 0, 40, 100], [10, 55, 18, 45], [25, 0, 40, 100]]
    kept = suppress(Detections(np.array(boxes, float), np.array([0.3, 0.9, 0.5, 0.6])))
    assert kept.scores.tolist() == [0.9, 0.6]
    assert kept.boxes == pytest.approx(np.array([[1, 0, 40, 100], [25, 0, 40, 100]]))


def test_a_removed_box_removes_nothing():
    chain = np.array([[0.0, 0, 40, 100], [14, 0, 40, 100], [28, 0, 40, 100]])
    assert suppress(Detections(chain, np.array([0.9, 0.8, 0.7]))).scores.tolist() == [0.9, 0.7]


def test_softening_keeps_someone_half_hidden_with_a_low_score():
    boxes = np.array([[0.0, 0, 40, 100], [1, 0, 40, 100], [14, 0, 40, 100], [200, 0, 40, 100]])
    found = soften(Detections(boxes, np.array([0.9, 0.9, 0.8, 0.5])))
    assert found.boxes[:, 0].tolist() == [0.5, 200, 14]
    assert found.scores == pytest.approx([0.9, 0.5, 0.19 * 0.8])
