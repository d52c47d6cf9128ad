"""Networks run by torch, on a GPU if there is one: the paper's, and any of timm's."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from reid.features.base import Feature, Images, resized_batch
from reid.metrics.labels import check_labels
from reid.networks import require_deep
from reid.networks.recipes import Recipe, find_recipe

if TYPE_CHECKING:
    from reid.networks.network import Network

BATCH = 64
IDE_LENGTHS = {"ide-caffenet": 4096, "ide-vggnet": 4096, "ide-resnet": 2048}


class _TorchNetwork(Feature):
    """Its torch module is built when first needed, from `weights_` where there are any."""

    weights_: tuple[np.ndarray, ...]
    _built: tuple[Recipe, Network] | None = None

    def transform(self, images: Images) -> np.ndarray:
        network, count = self._network(), len(images)
        size = network.recipe.size
        if not count:
            return network.describe(np.zeros((1, *size, 3), np.uint8))[:0]
        batches = (range(start, min(start + BATCH, count)) for start in range(0, count, BATCH))
        return np.concatenate([network.describe(resized_batch(images, b, size)) for b in batches])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_built"}

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _check_settings(self) -> None:
        require_deep()
        self._recipe()

    def _keep(self, network: Network) -> None:
        self.weights_ = tuple(tensor.cpu().numpy() for tensor in network.state_dict().values())
        self._built = self._recipe(), network

    def _network(self) -> Network:
        recipe, weights = self._recipe(), getattr(self, "weights_", ())
        if self._built and self._built[0] == recipe:
            return self._built[1]
        if self.needs_fit and not weights:
            raise ValueError("This network learns from training people; call fit first.")
        require_deep()
        import torch

        from reid.networks.network import Network, best_device

        network = Network(replace(recipe, pretrained=False) if weights else recipe)
        if weights:
            tensors = map(torch.tensor, weights)
            network.load_state_dict(dict(zip(network.state_dict(), tensors, strict=True)))
        self._built = recipe, network.to(best_device())
        return network


class FineTuned(_TorchNetwork):
    """IDE (Zheng et al., ECCV 2016) or the Siamese baseline, trained by `fit`.

    Parameters
    ----------
    recipe : a name in `reid.networks.recipes.RECIPES`.
    size, epochs, pretrained : where not None, these replace the recipe's own.
    """

    needs_fit = True
    learns_from_pool = True

    def __init__(
        self,
        recipe: str = "ide-resnet",
        size: tuple[int, int] | None = None,
        epochs: int | None = None,
        pretrained: bool | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.size = size
        self.epochs = epochs
        self.pretrained = pretrained
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def centred_blocks(self) -> tuple[int, ...]:
        return (IDE_LENGTHS[self.recipe],) if self.recipe in IDE_LENGTHS else ()

    def fit(self, images: Images, y: Any = None) -> Self:
        """Train on n crops, given the person in each."""
        self._check_settings()
        from reid.networks.training import train_network

        recipe, people = self._recipe(), check_labels(y, len(images), "people")
        crops = resized_batch(images, range(len(images)), recipe.size)
        self._keep(train_network(recipe, crops, people))
        return self

    def _recipe(self) -> Recipe:
        changes = {name: getattr(self, name) for name in ("size", "epochs", "pretrained")}
        return find_recipe(self.recipe, seed=self.random_state, **changes)


class Pretrained(_TorchNetwork):
    """The pooled output of a timm model with its published weights, which it downloads.

    Parameters
    ----------
    backbone : a name from `timm.list_models(pretrained=True)`.
    size : the input's height and width.
    """

    def __init__(
        self,
        backbone: str = "resnet50.a1_in1k",
        size: tuple[int, int] = (224, 224),
        n_jobs: int | None = None,
    ) -> None:
        self.backbone = backbone
        self.size = size
        self.n_jobs = n_jobs

    def portable(self) -> Self:
        whole = copy(self)
        whole._keep(self._network())
        return whole

    def _recipe(self) -> Recipe:
        return Recipe(self.backbone, self.size, epochs=0)
