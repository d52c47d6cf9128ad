"""The one training loop, for the shipped embedder and for the paper's networks."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from reid.networks import losses
from reid.networks.augmentation import augment, splice
from reid.networks.batches import CROPS_PER_PERSON, draw_batches, shuffled_batches
from reid.networks.checkpoints import Checkpoint
from reid.networks.network import Network, as_input, best_device, mixed_precision
from reid.networks.optimiser import Optimiser
from reid.networks.projection import fit_projection
from reid.networks.recipes import Recipe

WARM_UP = 0.08  # of the steps
AVERAGED = 0.1  # the weights are averaged over about this last share of the steps
DISTILLING_WEIGHT = 30.0
SPLICED = 0.5  # a teacher also describes this many spliced outfits for each real crop
PROJECTION_CROPS = 30_000
CHECKPOINT_SECONDS = 60


def train_network(
    recipe: Recipe,
    images: np.ndarray,
    people: ArrayLike,
    teachers: Sequence[Network] = (),
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    start: Checkpoint | None = None,
) -> Network:
    """Train on (n, height, width, 3) uint8 crops of the recipe's size, on a GPU if there is one.

    Args:
        people: Who is in each crop.
        teachers: Trained networks whose rankings this one learns too.
        checkpoint: Gets the state after an epoch, about once a minute at most. If it exists,
            training goes on from it, to the same result as if it had never stopped.
        start: An earlier training of the same network, whose weights this one begins with.
    """
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        training = _Training(recipe, images, np.asarray(people), teachers)
        if start:
            training.start_from(start)
        done = training.resume(checkpoint) if checkpoint and checkpoint.exists() else 0
        saved = -math.inf
        for epoch in range(done, recipe.epochs):
            for step in training.epoch(epoch):
                progress(step, recipe.epochs * training.steps_per_epoch)
            last = epoch + 1 == recipe.epochs
            if checkpoint and (last or time.monotonic() > saved + CHECKPOINT_SECONDS):
                training.state(epoch + 1).save(checkpoint)
                saved = time.monotonic()
        if recipe.dimensions:
            training.fit_projection(recipe.dimensions)
    return training.average


class _Training:
    def __init__(
        self, recipe: Recipe, images: np.ndarray, people: np.ndarray, teachers: Sequence[Network]
    ) -> None:
        known, self.people = np.unique(people, return_inverse=True)
        if len(known) < 2:
            raise ValueError(f"Cannot train on {len(known)} person; label at least two.")
        self.recipe, self.device = recipe, best_device()
        self.data = _digest(images, self.people, teachers)
        self.steps_per_epoch = max(len(images) // recipe.batch, 1)
        self.images = torch.from_numpy(images).to(self.device)
        self.labels = torch.from_numpy(self.people).to(self.device)
        self.teachers = [teacher.eval().to(self.device) for teacher in teachers]

        torch.manual_seed(recipe.seed)
        self.network = Network(recipe).to(self.device)
        self.network.to(memory_format=torch.channels_last)
        self.average = deepcopy(self.network).eval()
        self.classifiers = losses.Classifiers(1 + recipe.parts, self.network.channels, len(known))
        self.classifiers.to(self.device)
        self.optimiser = Optimiser(self.network, self.classifiers)

    def epoch(self, epoch: int) -> Iterator[int]:
        """Yield the number of steps done, after each. Chance depends only on seed and epoch."""
        random = np.random.default_rng([self.recipe.seed, epoch])
        torch.manual_seed(random.integers(2**63))
        batches = self._batches(random)
        total = self.recipe.epochs * self.steps_per_epoch
        averaged, current = (_floats(one) for one in (self.average, self.network.train()))
        first = epoch * self.steps_per_epoch + 1
        for step, rows in enumerate(torch.from_numpy(batches).to(self.device), first):
            share = min(step / total / WARM_UP, 1) * math.cos((step - 1) / total * math.pi / 2) ** 2
            loss = self._loss(rows)
            self.optimiser.descend(loss, share)
            get_ema_multi_avg_fn(max(1 - 1 / (AVERAGED * step), 0))(averaged, current, step)
            yield step
        if not loss.isfinite():
            raise ValueError(f"Training diverged in epoch {epoch + 1}; lower the learning rate.")

    @torch.no_grad()
    def fit_projection(self, dimensions: int) -> None:
        torch.manual_seed(self.recipe.seed)
        rows, layers = torch.randperm(len(self.images))[:PROJECTION_CROPS], []
        for batch in rows.split(self.recipe.batch):
            crops = as_input(self.images[batch], self.device)
            with mixed_precision(self.device):
                layers.append(self.average.layers(augment(crops, self.recipe.augmentation / 2)))
        last, early = map(torch.cat, zip(*layers, strict=True))
        self.average.projection = fit_projection(last, early, self.labels[rows], dimensions)

    def state(self, epochs_done: int) -> Checkpoint:
        groups = {name: module.state_dict() for name, module in self._modules.items()}
        return Checkpoint(self.recipe, self.data, epochs_done, groups | self.optimiser.moments())

    def start_from(self, earlier: Checkpoint) -> None:
        weights = dict(earlier.groups["average"])
        if "strips" in weights and self.recipe.parts:  # they follow the size, which may change
            weights["strips"] = self.network.strips
        try:
            self.network.load_state_dict(weights)
        except RuntimeError:
            raise ValueError(
                f"The earlier training is of another network, {earlier.recipe}. "
                "Give this one the same recipe and backbone."
            ) from None
        classifiers = earlier.groups.get("classifiers")
        if classifiers and classifiers["weight"].shape == self.classifiers.weight.shape:
            self.classifiers.load_state_dict(classifiers)

    def resume(self, path: Path) -> int:
        saved = Checkpoint.load(path)
        if (saved.recipe, saved.data) != (self.recipe, self.data):
            other = "settings" if saved.recipe != self.recipe else "images or teachers"
            raise ValueError(
                f"{path} is from a training with other {other}. Repeat that command to resume it; "
                "to start afresh, delete the file or choose another output."
            )
        for name, module in self._modules.items():
            module.load_state_dict(saved.groups[name])
        self.optimiser.restore(saved.groups)
        return saved.epochs_done

    @property
    def _modules(self) -> dict[str, torch.nn.Module]:
        return {"network": self.network, "average": self.average, "classifiers": self.classifiers}

    def _batches(self, random: np.random.Generator) -> np.ndarray:
        wanted = self.people, self.recipe.batch, self.steps_per_epoch, random
        if self.recipe.loss == "softmax":
            return shuffled_batches(*wanted)
        hard = self.recipe.loss == "margin+triplet"
        return draw_batches(*wanted, self.classifiers.look_alikes() if hard else None)

    def _loss(self, rows: torch.Tensor) -> torch.Tensor:
        originals, people = as_input(self.images[rows], self.device), self.labels[rows]
        crops, real = augment(originals, self.recipe.augmentation), slice(len(rows))
        if self.teachers:
            outfits = splice(originals[: round(SPLICED * len(rows))], CROPS_PER_PERSON)
            crops = torch.cat([crops, augment(outfits, self.recipe.augmentation)])
        with mixed_precision(self.device):
            branches = self.network.branches(crops)
            if self.recipe.loss != "contrastive":
                margin = self.recipe.loss == "margin+triplet"
                loss = self.classifiers(branches[real], people, margin)
        vectors = branches.flatten(1)
        if self.recipe.loss == "contrastive":
            loss = losses.contrastive_loss(vectors[real], people)
        elif self.recipe.loss != "softmax":
            loss = loss + losses.triplet_loss(vectors[real], people)
        if self.teachers:
            loss = loss + DISTILLING_WEIGHT * losses.distilling_loss(vectors, self._taught(crops))
        return loss

    @torch.no_grad()
    def _taught(self, crops: torch.Tensor) -> torch.Tensor:
        """The teachers' mean cosines between the very crops that the student sees."""
        alike = []
        for teacher in self.teachers:
            resized = functional.interpolate(crops, teacher.recipe.size, mode="bilinear")
            with mixed_precision(self.device):
                vectors = teacher.branches(resized).flatten(1)
            alike.append(losses.cosines(vectors))
        return torch.stack(alike).mean(0)


def _floats(network: Network) -> list[torch.Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def _digest(images: np.ndarray, people: np.ndarray, teachers: Sequence[Network]) -> str:
    taught = [_floats(teacher)[-1].cpu().numpy() for teacher in teachers]
    digest = hashlib.sha256()
    for array in (images, people, *taught):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
