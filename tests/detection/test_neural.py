"""Other people's detectors, as tiny models whose answers are known."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from detection import AcfDetector, TransformersDetector, YoloDetector, load_detector
from detection.acf.model import AcfModel

SIDE, ANCHORS = 128, 16**2 + 8**2 + 4**2
# A 512×256 image is shrunk by 4 and starts at row 32. Centre and size there, class, score:
THINGS = [(40, 64, 16, 40, 0, 0.9), (100, 60, 10, 20, 0, 0.4), (80, 70, 30, 20, 2, 0.95)]
DUPLICATE = (40, 64, 16, 40, 0, 0.8)
PEOPLE = np.array([[128, 48, 64, 160], [380, 72, 40, 80]])
RED = np.full((256, 512, 3), (255, 0, 0), np.uint8)


def dense(anchors, objectness):
    rows = np.zeros((anchors, 4 + objectness + 3))
    for row, (*place, kind, score) in zip(rows[7::50], [*THINGS, DUPLICATE], strict=False):
        row[:5] = *place, objectness * score**0.5
        row[4 + objectness + kind] = score**0.5 if objectness else score
    return rows[None]


def corners():
    return np.array(
        [[x - w / 2, y - h / 2, x + w / 2, y + h / 2, s, k] for x, y, w, h, k, s in THINGS]
    )


LAYOUTS = {
    "v8": dense(ANCHORS, False).transpose(0, 2, 1),
    "v5": dense(3 * ANCHORS, True),
    "v6": dense(ANCHORS, True),
    "v10": np.pad(corners(), ((0, 297), (0, 0)))[None],
    "v7": np.pad(corners()[:, [0, 1, 2, 3, 5, 4]], ((0, 0), (1, 0))),
}


def save_model(path, output, batch=1, names=None, kind=TensorProto.FLOAT):
    """The model answers `output` times the red of the input's middle pixel."""
    constants = {
        "starts": np.array([0, SIDE // 2, SIDE // 2]),
        "ends": np.array([1, SIDE // 2 + 1, SIDE // 2 + 1]),
        "axes": np.array([1, 2, 3]),
        "shape": np.array([-1] + [1] * (output.ndim - 1)),
        "answer": output.astype(np.float32),
    }
    nodes = [
        helper.make_node("Cast", ["images"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Slice", ["floats", "starts", "ends", "axes"], ["pixel"]),
        helper.make_node("Reshape", ["pixel", "shape"], ["red"]),
        helper.make_node("Mul", ["red", "answer"], ["output"]),
    ]
    takes = helper.make_tensor_value_info("images", kind, [batch, 3, SIDE, SIDE])
    gives = helper.make_tensor_value_info("output", TensorProto.FLOAT, None)
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "yolo", [takes], [gives], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"names": str(names)} if names else {})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_yolo_layout_gives_the_people_in_the_images_pixels(tmp_path, layout):
    detector = load_detector(save_model(tmp_path / "model.ONNX", LAYOUTS[layout]))
    found = detector.detect(RED)
    assert found.boxes == pytest.approx(PEOPLE, abs=0.01)
    assert found.scores == pytest.approx([0.9, 0.4])
    assert detector.detect(RED[..., ::-1]).boxes.shape == (0, 4)


@pytest.mark.parametrize("batch", [1, 2, "any"])
def test_several_images_keep_their_own_people(tmp_path, batch):
    file = save_model(tmp_path / "m.onnx", LAYOUTS["v8"], batch, kind=TensorProto.FLOAT16)
    small, blue, large = YoloDetector(file).detect_all([RED[::2, ::2], RED[..., ::-1], RED])
    assert (small.boxes, large.boxes) == (pytest.approx(PEOPLE / 2), pytest.approx(PEOPLE))
    assert not blue


def test_class_names_and_heights_are_respected(tmp_path):
    file = save_model(tmp_path / "a.onnx", LAYOUTS["v8"], names={0: "car", 1: "bus", 2: "Person"})
    assert load_detector(file).detect(RED).boxes == pytest.approx(np.array([[260, 112, 120, 80]]))
    file = save_model(tmp_path / "b.onnx", LAYOUTS["v8"])
    assert load_detector(file, min_height=100).detect(RED).boxes == pytest.approx(PEOPLE[:1])


@pytest.mark.parametrize(
    ("output", "names", "message"),
    [
        (np.ones((1, 1000)), None, "shape"),
        (LAYOUTS["v10"] / [SIDE, SIDE, SIDE, SIDE, 1, 1], None, "not in pixels"),
        (LAYOUTS["v10"] * [1, 1, 1, 1, 100, 1], None, "scores"),
        (LAYOUTS["v10"][..., [0, 1, 2, 3, 5, 4]], None, "whole numbers"),
        (LAYOUTS["v8"], {0: "cat", 1: "dog", 2: "hen"}, "no class for people"),
    ],
)
def test_other_models_are_refused(tmp_path, output, names, message):
    with pytest.raises(ValueError, match=message):
        YoloDetector(save_model(tmp_path / "m.onnx", output, names=names)).detect(RED)


def test_a_model_is_chosen_by_its_name(tmp_path):
    AcfModel.load().save(tmp_path / "mine")
    assert isinstance(load_detector(tmp_path / "mine"), AcfDetector)
    (tmp_path / "text.onnx").write_text("hello")
    with pytest.raises(ValueError, match="not an ONNX model"):
        load_detector(tmp_path / "text.onnx")
    for missing in ("absent.onnx", "absent.npz"):
        with pytest.raises(FileNotFoundError):
            load_detector(tmp_path / missing)


def test_a_transformers_model_in_a_folder(tmp_path):
    import torch
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.YolosConfig(
        **sizes, num_hidden_layers=1, num_detection_tokens=1, id2label={0: "dog", 1: "person"}
    )
    model = transformers.YolosForObjectDetection(config)
    answers = torch.tensor([0.1, 0.7, 0.2]).log(), torch.tensor([0.25, 0.5, 0.125, 0.75]).logit()
    for head, answer in zip(
        (model.class_labels_classifier, model.bbox_predictor), answers, strict=True
    ):
        head.layers[-1].weight.data[:], head.layers[-1].bias.data[:] = 0, answer
    with pytest.raises(ValueError, match="no detector that transformers can load"):
        load_detector(tmp_path)
    model.save_pretrained(tmp_path)
    transformers.YolosImageProcessor(size={"height": 64, "width": 64}).save_pretrained(tmp_path)
    detector = load_detector(tmp_path)
    assert isinstance(detector, TransformersDetector)
    large, small, again = detector.detect_all([RED, RED[::2, ::2], RED])
    for found, shrink in ((large, 1), (small, 2), (again, 1)):
        assert found.boxes[0] * shrink == pytest.approx([96, 32, 64, 192], abs=0.01)
        assert found.scores == pytest.approx([0.7])
