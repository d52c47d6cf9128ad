"""A trained network as an ONNX file, which runs without torch."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnx.helper import make_node
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from reid.atomic import write_atomically
from reid.networks.augmentation import augment
from reid.networks.network import Network, as_input

INPUT = "crops"
CALIBRATION_CROPS, CALIBRATION_BATCH = 512, 16
LARGE_WEIGHTS = 10_000
QUANTISED = ["Conv", "Relu", "Add", "MaxPool"]  # the trunk; the head is cheap, and sensitive


def export_onnx(
    network: Network,
    path: Path,
    calibration: np.ndarray | None = None,
    about: Mapping[str, str] | None = None,
) -> None:
    """Write a model from (n, height, width, 3) uint8 RGB to (n, length) float32 vectors.

    Args:
        calibration: Training crops. With them the convolutions become int8, scaled to their range.
        about: Text to keep in the file, such as what it learned from.
    """
    example = torch.zeros(2, *network.recipe.size, 3, dtype=torch.uint8)
    with _quietly():
        program = torch.onnx.export(
            _FromBytes(deepcopy(network).cpu()).eval(),
            (example,),
            input_names=[INPUT],
            output_names=["vectors"],
            dynamic_shapes=({0: "n"},),
            verbose=False,
        )
        if program is None:
            raise ValueError(f"{network.recipe.backbone} cannot be exported; choose another.")
        model = program.model_proto
        if calibration is not None:
            model = _quantised(model, _Calibration(calibration, network.recipe.augmentation))
            _halve_large_weights(model.graph)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]  # the exporter's stack traces name the user's folders
    onnx.helper.set_model_props(model, dict(about or {}))
    write_atomically(path, model.SerializeToString())


class _FromBytes(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        # ONNX Runtime repeats a whole row ten times as fast as three channels' numbers.
        row = 3, 1, network.recipe.size[1]
        network.mean, network.std = (one.expand(row).clone() for one in (network.mean, network.std))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        return self.network(as_input(crops, crops.device))


class _Calibration(CalibrationDataReader):
    """Crops from all over the training set, changed as in training so that ranges are wide."""

    def __init__(self, crops: np.ndarray, augmentation: float) -> None:
        spread = torch.from_numpy(crops[:: -(-len(crops) // CALIBRATION_CROPS)].copy())
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            changed = augment(as_input(spread, spread.device), augmentation)
        pixels = (255 * changed).round().byte().permute(0, 2, 3, 1).contiguous()
        self._batches = iter(pixels.split(CALIBRATION_BATCH))

    def get_next(self) -> dict[str, np.ndarray] | None:
        batch = next(self._batches, None)
        return None if batch is None else {INPUT: batch.numpy()}


def _quantised(model: onnx.ModelProto, crops: _Calibration) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        exact, quantised = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, exact)
        quantize_static(
            exact,
            quantised,
            crops,
            op_types_to_quantize=QUANTISED,
            per_channel=True,
            reduce_range=True,  # 8-bit weights overflow on processors without VNNI
            activation_type=QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
        return onnx.load(quantised)


def _halve_large_weights(graph: onnx.GraphProto) -> None:
    """Store what was not quantised as float16. ONNX Runtime widens it again when it loads."""
    for weights in graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and np.prod(weights.dims) >= LARGE_WEIGHTS:
            name, halves = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(halves, f"{name}.half"))
            graph.node.insert(
                0, make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            )


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser give advice that a user of ours cannot act on."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
