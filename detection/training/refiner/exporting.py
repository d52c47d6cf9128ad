"""From a trained network to an ONNX model that computes in bytes."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from torch import nn

from detection.refiner import COLUMNS, ROWS


def export(network: nn.Sequential, samples: torch.Tensor) -> bytes:
    """`samples` are training windows, from which to learn the range of each layer's values."""
    windows = (255 * samples).round().byte().permute(0, 2, 3, 1).cpu().numpy()
    feeds = iter([{"windows": some} for some in np.array_split(windows, 8)])

    class Samples(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    model = _graph(network)
    # The last layer stays in floats, since the scores and the corrections differ in scale.
    inner = [node.name for node in model.graph.node if node.op_type in ("Conv", "Relu")][:-1]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "refiner.onnx")
        quantization.quantize_static(
            model,
            file,
            Samples(),
            quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,  # or processors without VNNI overflow
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=inner,
        )
        return file.read_bytes()


def _graph(network: nn.Sequential) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def add(kind: str, *constants: Any, **attributes: Any) -> None:
        name, last = f"{kind}{len(nodes)}", nodes[-1].name if nodes else "windows"
        names = [f"{name}.{index}" for index in range(len(constants))]
        arrays = [constant.detach().numpy() for constant in constants]
        weights.extend(map(numpy_helper.from_array, arrays, names, strict=True))
        nodes.append(helper.make_node(kind, [last, *names], [name], name, **attributes))

    add("Cast", to=TensorProto.FLOAT)
    add("Transpose", perm=[0, 3, 1, 2])
    for index, layer in enumerate(network):
        if isinstance(layer, nn.Conv2d):
            if isinstance(following := network[index + 1], nn.BatchNorm2d):
                layer = nn.utils.fuse_conv_bn_eval(layer, following)
            weight = layer.weight / (1 if index else 255)
            add("Conv", weight, layer.bias, strides=layer.stride, pads=[*layer.padding] * 2)
        elif isinstance(layer, nn.ReLU):
            add("Relu")
    add("Flatten")
    takes = helper.make_tensor_value_info("windows", TensorProto.UINT8, ["n", ROWS, COLUMNS, 3])
    gives = helper.make_tensor_value_info(nodes[-1].name, TensorProto.FLOAT, ["n", 5])
    graph = helper.make_graph(nodes, "refiner", [takes], [gives], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
