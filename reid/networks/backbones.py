"""The convolutional or transformer trunks that networks are built on."""

from itertools import pairwise
from typing import Any

import timm
import torch
import torchvision
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import nn

from reid.networks.recipes import Recipe

SIAMESE_CHANNELS = (3, 32, 64, 128, 128, 128)
SIAMESE_LENGTH = 256


def build_backbone(recipe: Recipe) -> Any:
    """A module from normalised images to vectors, with its normalisation in `pretrained_cfg`."""
    try:
        if recipe.backbone in ("alexnet", "siamese"):
            backbone = _alexnet(recipe) if recipe.backbone == "alexnet" else _siamese(recipe.size)
            backbone.pretrained_cfg = {"mean": IMAGENET_DEFAULT_MEAN, "std": IMAGENET_DEFAULT_STD}
            return backbone
        return _from_timm(recipe)
    except OSError as error:
        raise OSError(
            f"Cannot download the weights of {recipe.backbone} ({error}). Check the connection, "
            "or start from random weights with --no-pretrained (pretrained=False in Python)."
        ) from error


def feature_map(backbone: Any, images: torch.Tensor) -> torch.Tensor:
    """A timm model's last activations as (n, channels, rows, columns)."""
    found = backbone.forward_features(images)
    if found.ndim == 3:
        found = found[:, backbone.num_prefix_tokens :].unflatten(1, backbone.patch_embed.grid_size)
    elif getattr(backbone, "output_fmt", "NCHW") == "NCHW":
        return found
    return found.permute(0, 3, 1, 2)


def _from_timm(recipe: Recipe) -> Any:
    try:
        card = timm.get_pretrained_cfg(recipe.backbone, allow_unregistered=False)
    except RuntimeError:
        raise ValueError(
            f"timm has no model {recipe.backbone!r}; timm.list_models(pretrained=True) lists them."
        ) from None
    sized: dict[str, Any] = {"img_size": recipe.size} if card and card.fixed_input_size else {}
    backbone: Any = timm.create_model(recipe.backbone, recipe.pretrained, num_classes=0, **sized)
    if isinstance(backbone, timm.models.VGG) and recipe.epochs:
        backbone.pre_logits.fc2.reset_parameters()  # IDE learns fc7 afresh
    if isinstance(backbone, timm.models.ResNet) and recipe.parts:
        _keep_resolution(backbone.layer4)
        for stage in range(1, recipe.instance_norm + 1):
            block = getattr(backbone, f"layer{stage}")[-1]
            name = "act3" if hasattr(block, "act3") else "act2"
            channels = backbone.feature_info[stage]["num_chs"]
            norm = nn.InstanceNorm2d(channels, affine=True)
            setattr(block, name, nn.Sequential(norm, getattr(block, name)))
    return backbone


def _keep_resolution(stage: nn.Module) -> None:
    """Take the stride out of a stage, which leaves rows enough to pool strips from."""
    for layer in stage.modules():
        if isinstance(layer, nn.Conv2d):
            layer.stride = (1, 1)
        elif isinstance(layer, nn.AvgPool2d):
            layer.kernel_size = layer.stride = 1


def _alexnet(recipe: Recipe) -> Any:
    network = torchvision.models.alexnet(weights="DEFAULT" if recipe.pretrained else None)
    del network.classifier[6]
    network.classifier[4].reset_parameters()  # IDE learns fc7 afresh
    return network


def _siamese(size: tuple[int, int]) -> Any:
    """One of the two branches, which share their weights: five convolutions, two dense layers."""
    layers: list[nn.Module] = []
    for depth, (before, after) in enumerate(pairwise(SIAMESE_CHANNELS)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()]
        layers += [nn.MaxPool2d(2)] * (depth != 3)
    length = SIAMESE_CHANNELS[-1] * (size[0] // 16) * (size[1] // 16)
    hidden = 2 * SIAMESE_LENGTH
    dense = [nn.Linear(length, hidden), nn.ReLU(), nn.Linear(hidden, SIAMESE_LENGTH)]
    return nn.Sequential(*layers, nn.Flatten(), *dense)
