import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from detection.onnx_file import open_onnx


def test_a_model_given_as_bytes_reads_no_weights_from_files(tmp_path, monkeypatch):
    weights = numpy_helper.from_array(np.arange(64, dtype=np.float32), "weights")
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [64]) for name in "xy")
    adding = helper.make_node("Add", ["x", "weights"], ["y"])
    graph = helper.make_graph([adding], "sum", [x], [y], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    file = tmp_path / "sum.onnx"
    onnx.save(model, file, save_as_external_data=True, location="weights", size_threshold=0)
    monkeypatch.chdir(tmp_path)
    assert open_onnx(file).run(None, {"x": np.ones(64, np.float32)})[0][-1] == 64
    with pytest.raises(ValueError, match="not an ONNX model that can be run"):
        open_onnx(file.read_bytes())
