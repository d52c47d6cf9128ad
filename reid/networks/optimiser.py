"""How a loss changes the weights: by AdamW, and by Muon where the recipe asks for it."""

from itertools import takewhile
from typing import Any

import torch
from torch import nn

from reid.networks.checkpoints import Tensors
from reid.networks.muon import Muon
from reid.networks.network import Network

WEIGHT_DECAY = 0.05
CLASSIFIER_RATE = 2e-3


class Optimiser:
    def __init__(self, network: Network, classifiers: nn.Module) -> None:
        rate, filters = network.recipe.learning_rate, []
        if network.recipe.optimiser == "muon":
            filters = [weight for weight in network.parameters() if weight.ndim == 4][1:]
            if network.recipe.pretrained:
                _freeze_stem(network.backbone)
        taken = set(filters)
        rest = [weight for weight in network.parameters() if weight not in taken]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in rest if weight.ndim > 1]},
            {"params": [weight for weight in rest if weight.ndim < 2], "weight_decay": 0},
            {"params": classifiers.parameters(), "lr": CLASSIFIER_RATE},
        ]
        self._modules = network, classifiers
        self._optimisers: dict[str, torch.optim.Optimizer] = {
            "": torch.optim.AdamW(groups, rate, weight_decay=WEIGHT_DECAY, fused=True)
        }
        if filters:
            self._optimisers["muon"] = Muon(filters, rate, WEIGHT_DECAY)
        self._rates = [group["lr"] for group in self._groups()]

    def descend(self, loss: torch.Tensor, share: float) -> None:
        """One step, at that share of the full learning rate."""
        for module in self._modules:
            module.zero_grad()
        loss.backward()
        for group, rate in zip(self._groups(), self._rates, strict=True):
            group["lr"] = share * rate
        for optimiser in self._optimisers.values():
            optimiser.step()

    def moments(self) -> dict[str, Tensors]:
        return {
            f"{prefix}{number}": state
            for prefix, optimiser in self._optimisers.items()
            for number, state in optimiser.state_dict()["state"].items()
        }

    def restore(self, groups: dict[str, Tensors]) -> None:
        """From a checkpoint's groups, among which are `moments`."""
        for prefix, optimiser in self._optimisers.items():
            saved = {
                int(name[len(prefix) :]): state
                for name, state in groups.items()
                if name.rstrip("0123456789") == prefix
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": saved})
        for weight, state in self._optimisers[""].state.items():
            for name in ("exp_avg", "exp_avg_sq"):  # the fused step needs the weight's layout
                state[name] = torch.empty_like(weight).copy_(state[name])

    def _groups(self) -> list[dict[str, Any]]:
        return [group for one in self._optimisers.values() for group in one.param_groups]


def _freeze_stem(backbone: nn.Module) -> None:
    """The first weights, with the biases and scales that follow them."""
    first, *rest = backbone.parameters()
    for weight in (first, *takewhile(lambda weight: weight.ndim < 2, rest)):
        weight.requires_grad_(False)
