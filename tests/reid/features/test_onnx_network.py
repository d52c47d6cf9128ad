import copy
import pickle

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from reid import Matcher
from reid.features import build_feature

RED = np.full((40, 20, 3), (255, 0, 51), np.uint8)


def write_mean_colour(path, shape, dtype=TensorProto.FLOAT, axes=(2, 3)):
    """A model whose vector is the mean of each channel of its input."""
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["y"], axes=axes),
    ]
    given = helper.make_tensor_value_info("x", dtype, shape)
    graph = helper.make_graph(nodes, "mean", [given], [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path)
    return str(path)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        (["n", 3, 64, 32], (2, 3)),
        (["n", 64, 32, 3], (1, 2)),
        ([1, 3, 64, 32], (2, 3)),
        ([4, 3, 64, 32], (2, 3)),
    ],
)
def test_a_float_model_gets_imagenet_normalisation_in_its_own_layout(tmp_path, shape, axes):
    feature = build_feature(write_mean_colour(tmp_path / "My Model.ONNX", shape, axes=axes))
    by_hand = [(1 - 0.485) / 0.229, -0.456 / 0.224, (0.2 - 0.406) / 0.225]
    np.testing.assert_allclose(feature.transform([RED] * 11), [by_hand] * 11, rtol=1e-3)
    assert feature.transform([]).shape == (0, 3)


def test_a_byte_model_gets_the_pixels(tmp_path):
    model = write_mean_colour(tmp_path / "m.onnx", ["n", 3, 64, 32], TensorProto.UINT8)
    assert build_feature(model).transform([RED]).tolist() == [[255, 0, 51]]


def test_an_open_size_must_be_given_and_a_fixed_one_kept(tmp_path):
    free = write_mean_colour(tmp_path / "free.onnx", ["n", 3, "h", "w"])
    fixed = write_mean_colour(tmp_path / "fixed.onnx", ["n", 3, 64, 32])
    assert build_feature(f"{free}@96x48").transform([RED]).shape == (1, 3)
    with pytest.raises(ValueError, match="leaves its input size open"):
        build_feature(free).transform([RED])
    with pytest.raises(ValueError, match="takes only 64x32"):
        build_feature(f"{fixed}@96x48").transform([RED])


@pytest.mark.parametrize(
    ("name", "message"),
    [("lomo@128x64", "no input size"), ("siamese@128", "as in 128x64"), ("onnx", "needs a model")],
)
def test_a_wrong_name_says_what_to_write(name, message):
    with pytest.raises(ValueError, match=message):
        build_feature(name).transform([RED])


def test_a_file_that_is_no_image_model_is_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    with pytest.raises(ValueError, match="cannot be loaded"):
        build_feature(str(tmp_path / "text.onnx")).transform([RED])
    with pytest.raises(ValueError, match="needs one input"):
        build_feature(write_mean_colour(tmp_path / "g.onnx", ["n", 1, 64, 32])).transform([RED])


def test_a_saved_matcher_holds_the_model_and_not_its_path(tmp_path):
    model = tmp_path / "private.onnx"
    matcher = Matcher(write_mean_colour(model, ["n", 3, 64, 32]), "l2")
    expected, fingerprint = matcher.describe([RED]), matcher.fingerprint
    matcher.save(tmp_path / "matcher.zip")
    write_mean_colour(model, ["n", 3, 96, 32])
    assert matcher.fingerprint != fingerprint
    model.unlink()

    loaded = Matcher.load(tmp_path / "matcher.zip")
    np.testing.assert_array_equal(loaded.describe([RED]), expected)
    assert loaded.fingerprint == fingerprint
    assert b"private" not in (tmp_path / "matcher.zip").read_bytes()


def test_the_embedder_gives_unit_vectors_whatever_the_batch_or_threads(person):
    people = [person(seed, 60 + 9 * seed, 20 + 5 * seed) for seed in range(20)]
    people += [np.zeros((1, 1, 3), np.uint8), np.full((2, 2, 3), 255, np.uint8)]
    embedder = build_feature("embedder", n_jobs=1)
    alone = np.vstack([embedder.transform([image]) for image in people])
    threaded = pickle.loads(pickle.dumps(copy.copy(embedder).set_params(n_jobs=3)))
    np.testing.assert_allclose(threaded.transform(people), alone, atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, rtol=1e-5)


def test_a_saved_embedder_outlives_the_shipped_weights(tmp_path, monkeypatch):
    expected = Matcher("embedder").describe([RED])
    Matcher("embedder").save(tmp_path / "matcher.zip")
    monkeypatch.setattr("reid.features.onnx_network.SHIPPED", tmp_path / "gone.onnx")
    loaded = Matcher.load(tmp_path / "matcher.zip")
    assert loaded.names["feature"] == "embedder"
    np.testing.assert_array_equal(loaded.describe([RED]), expected)
