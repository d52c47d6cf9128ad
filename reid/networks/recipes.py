"""What to train and how. Reading a recipe needs no torch."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

SIDES = range(32, 1025)


def checked_size(size: Any) -> tuple[int, int]:
    """Height and width, from a pair or from text such as 128x64."""
    sides = re.split(r"\s*[xX×,]\s*", size.strip()) if isinstance(size, str) else size
    try:
        height, width = map(int, sides)
    except TypeError, ValueError:
        height = width = 0
    if height not in SIDES or width not in SIDES:
        raise ValueError(
            f"The size {size!r} is not possible; give height and width, as in 128x64, each from "
            f"{SIDES[0]} to {SIDES[-1]}."
        )
    return height, width


@dataclass(frozen=True)
class Recipe:
    """A network's shape and its training.

    Attributes:
        backbone: A timm model, `alexnet`, or `siamese`.
        size: The input's height and width; a crop's own proportions are not kept.
        pretrained: Whether to start from the backbone's published weights.
        parts: Horizontal strips that are pooled beside the whole, each with its own classifier.
            With 0 the vector is the backbone's own pooled output.
        pooling_power: Strips are pooled by this power's mean; above 1, small details count more.
        instance_norm: How many of a ResNet's first stages end in instance normalisation, which
            discards a camera's style along with some colour.
        dimensions: The length that a projection cuts the vector to; None keeps it whole.
        loss: `softmax` over the people, `contrastive` over pairs, `softmax+triplet`, or
            `margin+triplet`, which asks more of the softmax and puts look-alikes in one batch.
        augmentation: The strength of the changes to box and light; 0 only mirrors.
        optimiser: `muon` takes orthogonalised steps in the convolutions, so it needs fewer. It
            leaves the first one as it is, which costs the most to train and gains the least.
    """

    backbone: str
    size: tuple[int, int]
    pretrained: bool = True
    parts: int = 0
    instance_norm: int = 0
    dimensions: int | None = None
    loss: Literal["softmax", "contrastive", "softmax+triplet", "margin+triplet"] = "softmax"
    augmentation: float = 0.0
    epochs: int = 30
    batch: int = 64
    learning_rate: float = 1e-4
    seed: int = 0
    pooling_power: int = 1
    optimiser: Literal["adamw", "muon"] = "adamw"

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_size(self.size))
        for name, least in (("epochs", 0), ("batch", 8), ("parts", 0), ("seed", 0)):
            if getattr(self, name) < least:
                raise ValueError(f"{name}={getattr(self, name)} is too few; give {least} or more.")
        if not 0 < self.learning_rate < 1:
            raise ValueError(f"learning_rate={self.learning_rate} must lie between 0 and 1.")


RECIPES = {
    "embedder": Recipe(
        "resnet18.tv_in1k",
        (144, 72),
        parts=3,
        instance_norm=2,
        dimensions=256,
        loss="margin+triplet",
        augmentation=0.7,
        batch=128,
        learning_rate=1e-3,
        pooling_power=3,
        optimiser="muon",
    ),
    "teacher": Recipe(
        "vit_small_patch14_dinov2.lvd142m",
        (224, 112),
        parts=3,
        loss="softmax+triplet",
        augmentation=0.7,
    ),
    "ide-caffenet": Recipe("alexnet", (227, 227)),
    "ide-vggnet": Recipe("vgg16.tv_in1k", (224, 224), learning_rate=5e-5),
    "ide-resnet": Recipe("resnet50.tv_in1k", (224, 224), learning_rate=3e-4),
    "siamese": Recipe("siamese", (128, 64), False, loss="contrastive", learning_rate=1e-3),
}


def find_recipe(name: str, **changes: Any) -> Recipe:
    """A named recipe, with those of the changes that are not None.

    >>> find_recipe("ide-resnet", size="128x64", epochs=None).size
    (128, 64)
    """
    if name.lower() not in RECIPES:
        raise ValueError(f"There is no recipe {name!r}; choose from {', '.join(RECIPES)}.")
    return replace(RECIPES[name.lower()], **{k: v for k, v in changes.items() if v is not None})
