"""A backbone, with the pooling and projection that make its output a person's vector."""

import numpy as np
import torch
from timm.models import ResNet
from torch import nn
from torch.nn import functional

from reid.networks.backbones import build_backbone, feature_map
from reid.networks.recipes import Recipe

EARLY_STAGES, EARLY_STRIPS = [1, 2, 3], 8
ACROSS = (0.15, 0.35, 0.35, 0.15)


class Network(nn.Module):
    """Maps (n, 3, height, width) RGB from 0 to 1 to (n, length) vectors."""

    mean: torch.Tensor
    std: torch.Tensor
    strips: torch.Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.backbone = build_backbone(recipe)
        for name in ("mean", "std"):
            values = torch.tensor(self.backbone.pretrained_cfg[name]).view(3, 1, 1)
            self.register_buffer(name, values)
        blank = torch.zeros(1, 3, *recipe.size)
        try:
            with torch.no_grad():
                trunk = self.backbone.eval()
                shape = (feature_map(trunk, blank) if recipe.parts else trunk(blank)).shape
        except (RuntimeError, AssertionError, AttributeError) as error:
            raise ValueError(
                f"{recipe.backbone} cannot describe images of {recipe.size[0]}x{recipe.size[1]} "
                f"in {recipe.parts} parts ({error}). Choose another size or backbone."
            ) from error
        self.channels, length = shape[1], shape[1] * (1 + recipe.parts)
        if recipe.parts:
            self.register_buffer("strips", _strip_weights(shape[2], recipe.parts))
            self.neck = nn.BatchNorm1d(length)
            self.neck.bias.requires_grad_(False)  # keeps the vectors centred on the origin
        self.projection: nn.Linear | None = None  # fitted after training
        self.eval()

    def branches(self, images: torch.Tensor) -> torch.Tensor:
        """The whole person's vector and then each strip's: (n, 1 + parts, channels)."""
        normalised = (images - self.mean) / self.std
        if not self.recipe.parts:
            return self.backbone(normalised)[:, None]
        return self._pooled(feature_map(self.backbone, normalised))

    def layers(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What the projection takes: the last layer's vectors, and a ResNet's early strips."""
        if not (self.recipe.parts and isinstance(self.backbone, ResNet)):
            last = functional.normalize(self.branches(images).flatten(1).float())
            return last, last[:, :0]
        normalised = (images - self.mean) / self.std
        final, stages = self.backbone.forward_intermediates(normalised, indices=EARLY_STAGES)
        last = functional.normalize(self._pooled(final).flatten(1).float())
        return last, torch.cat([_early_strips(stage) for stage in stages], 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        if self.projection is None:
            vectors = self.branches(images).flatten(1).float()
            return vectors if self.recipe.loss == "softmax" else functional.normalize(vectors)
        layers = torch.cat(self.layers(images), 1)
        with torch.autocast(layers.device.type, enabled=False):  # it magnifies small differences
            return functional.normalize(self.projection(layers))

    @torch.no_grad()
    def describe(self, images: np.ndarray) -> np.ndarray:
        """The vectors of (n, height, width, 3) uint8 images."""
        with mixed_precision(self.mean.device):
            return self(as_input(torch.from_numpy(images), self.mean.device)).float().cpu().numpy()

    def _pooled(self, activations: torch.Tensor) -> torch.Tensor:
        power = self.recipe.pooling_power
        pooled = ((activations**power).mean(3) @ self.strips).mT
        if power != 1:
            pooled = pooled.float().clamp(min=1e-6) ** (1 / power)
        return self.neck(pooled.flatten(1)).unflatten(1, (1 + self.recipe.parts, -1))


def as_input(images: torch.Tensor, device: torch.device) -> torch.Tensor:
    return images.to(device).permute(0, 3, 1, 2) / 255


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware makes it faster than float32."""
    if device.type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        processor = torch.cpu.get_capabilities()
        intel = "Intel" in processor.get("cpu_name", "")  # its AVX-512 bfloat16 is the slower
        faster = any(map(processor.get, ["amx_bf16"] if intel else ["avx512_bf16", "bf16"]))
    return torch.autocast(device.type, torch.bfloat16, enabled=faster)


def _early_strips(activations: torch.Tensor) -> torch.Tensor:
    """Root means over strips, in which the middle of the crop counts more than its sides."""
    rows, columns = activations.shape[2:]
    across = _shares(columns, len(ACROSS)) @ ACROSS
    weights = np.kron(_shares(rows, EARLY_STRIPS), across[:, None])
    means = activations.flatten(2) @ activations.new_tensor(weights)
    return functional.normalize(means.float().sqrt().flatten(1))


def _strip_weights(rows: int, parts: int) -> torch.Tensor:
    """(rows, 1 + parts): each row's share of the whole, and of each strip."""
    return torch.tensor(np.hstack([_shares(rows, 1), _shares(rows, parts)]), dtype=torch.float32)


def _shares(cells: int, parts: int) -> np.ndarray:
    """(cells, parts): each cell's share of each of the equal parts that it overlaps."""
    before = np.clip(np.linspace(0, cells, parts + 1) - np.arange(cells)[:, None], 0, 1)
    return np.diff(before) * parts / cells
