"""Muon (Jordan et al., 2024): momentum, with all of a layer's directions moved about equally.

Torch's own takes no convolutions, and works in bfloat16 even on processors that lack it, where it
is twenty times as slow.
"""

from collections.abc import Iterable

import torch

from reid.networks.network import mixed_precision

MOMENTUM = 0.9
QUINTIC, ITERATIONS = (3.4445, -4.775, 2.0315), 5  # takes singular values to between 0.7 and 1.2
ADAM_STEP = 0.2  # the root mean square of AdamW's steps, so that one learning rate suits both


class Muon(torch.optim.Optimizer):
    def __init__(self, filters: Iterable[torch.Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(filters, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not (state := self.state[weight]):
                state["momentum"] = torch.zeros_like(weight)
            ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            ahead = ahead.movedim(1, -1)  # as it lies in memory, so that flattening copies nothing
            step = orthogonalised(ahead.flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * ADAM_STEP * max(step.shape) ** 0.5
            weight.movedim(1, -1).sub_(step.reshape(ahead.shape), alpha=size)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Its singular vectors, with singular values near 1, by the Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = QUINTIC
    wide = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision(matrix.device):
        for _ in range(ITERATIONS):
            gram = wide @ wide.T
            factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
            factor.diagonal().add_(linear)
            wide = factor @ wide
    return wide
