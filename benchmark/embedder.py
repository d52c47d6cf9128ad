"""`retrace train embedder` as a Python call."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from benchmark.datasets.images import LazyImages
from benchmark.grid.runner import Progress
from benchmark.pooling import Datasets, joined, load_datasets, strangers
from benchmark.training import training_records
from reid.atomic import check_writable
from reid.features.base import resized_batch
from reid.networks import require_deep
from reid.networks.recipes import RECIPES, Recipe


@dataclass(frozen=True)
class TrainedEmbedder:
    file: Path
    checkpoint: Path
    images: int
    people: int
    device: str


def checkpoint_of(out: Path) -> Path:
    return out.with_suffix(".safetensors")


def train_embedder(
    datasets: Datasets,
    out: str | Path,
    root: str | Path | None = None,
    recipe: Recipe = RECIPES["embedder"],
    *,
    teachers: Sequence[str | Path] = (),
    start: str | Path | None = None,
    int8: bool | None = None,
    progress: Progress = lambda done, total: None,
) -> TrainedEmbedder:
    """Train a network on the training people of some datasets, and write it as an ONNX feature.

    A checkpoint is kept beside `out`; the same call goes on from it.

    Args:
        datasets, root: As for `load_dataset`. Each gives its `training_records`.
        teachers: The checkpoints of earlier trainings, to distil.
        start: The checkpoint of an earlier training of this network, to fine-tune.
        int8: Whether to quantise; by default only a ResNet is, since other networks lose more.

    Example::

        train_embedder(["market1501", "ours.csv"], "ours.onnx", root="data")
    """
    out = Path(out).expanduser()
    if out.suffix.lower() != ".onnx":
        raise ValueError(f"The network is saved as ONNX, so name it .onnx, not {out}.")
    if not recipe.epochs:
        raise ValueError(
            f"Train for 1 epoch or more; timm:{recipe.backbone} is a feature as it is."
        )
    for file in (out, checkpoint_of(out)):
        check_writable(file)
    require_deep()
    from reid.networks.checkpoints import Checkpoint
    from reid.networks.export import export_onnx
    from reid.networks.network import best_device
    from reid.networks.training import train_network

    networks = [Checkpoint.load(Path(teacher).expanduser()).network() for teacher in teachers]
    earlier = Checkpoint.load(Path(start).expanduser()) if start else None
    loaded, seen = load_datasets(datasets, root), set[str]()
    images, people = joined(strangers(one, training_records(one), seen) for one in loaded)
    crops = resized_batch(LazyImages(images), range(len(images)), recipe.size)
    network = train_network(recipe, crops, people, networks, checkpoint_of(out), progress, earlier)
    about = {"recipe": json.dumps(asdict(recipe)), "data": ", ".join(one.name for one in loaded)}
    quantise = recipe.backbone.startswith("resnet") if int8 is None else int8
    export_onnx(network, out, crops if quantise else None, about)
    count = len(np.unique(people))
    return TrainedEmbedder(out, checkpoint_of(out), len(images), count, best_device().type)
