"""A training's state as one safetensors file, which holds numbers and text and runs nothing."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from reid.atomic import replacing
from reid.networks.network import Network
from reid.networks.recipes import Recipe

FORMAT, VERSION = "retrace-checkpoint", 2
type Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    data: str  # a digest of the images, labels and teachers
    epochs_done: int
    groups: dict[str, Tensors]  # "average" holds the weights to use

    def save(self, path: Path) -> None:
        about = {"recipe": asdict(self.recipe), "data": self.data, "epochs_done": self.epochs_done}
        flat = {
            f"{group}/{name}": tensor.contiguous()
            for group, tensors in self.groups.items()
            for name, tensor in tensors.items()
        }
        with replacing(path) as draft:
            save_file(flat, draft, {FORMAT: json.dumps(about | {"version": VERSION})})

    @classmethod
    def load(cls, path: Path) -> Self:
        groups: dict[str, Tensors] = {}
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()[FORMAT])
                for key in file.keys():  # noqa: SIM118 (it is no dict)
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key)
        except SafetensorError, KeyError, TypeError:
            raise ValueError(f"{path} is no checkpoint of `retrace train embedder`.") from None
        if about["version"] > VERSION:
            raise ValueError(f"{path} is from a newer Retrace than this one. Upgrade Retrace.")
        return cls(Recipe(**about["recipe"]), about["data"], about["epochs_done"], groups)

    def network(self) -> Network:
        network = Network(replace(self.recipe, pretrained=False))
        network.load_state_dict(self.groups["average"])
        return network.eval()
