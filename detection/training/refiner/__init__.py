"""Train the network that rescores and refines ACF's candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from detection.acf.model import AcfModel
from detection.refiner import Refiner
from detection.training.images import TrainingImage
from detection.training.refiner.places import background_places

RANGE_SAMPLES = 1024


def train_refiner(
    model: AcfModel,
    images: Sequence[TrainingImage],
    steps: int = 8000,
    batch: int = 128,
    seed: int = 0,
) -> AcfModel:
    """The model's trees with a new refiner, trained on CUDA if there is any.

    Each image takes about 1 MB of the training device's memory.
    """
    if not (find_spec("torch") and find_spec("onnx")):
        raise ValueError(
            "Training a refiner needs PyTorch. In Retrace's clone: pip install '.[deep]'"
        )
    if steps < 10 or batch < 4:
        raise ValueError(f"Training needs 10 steps of 4 windows or more, not {steps} of {batch}.")
    import torch

    from detection.training.refiner.bank import build_bank
    from detection.training.refiner.exporting import export
    from detection.training.refiner.fitting import build_network, fit
    from detection.training.refiner.windows import draw_windows

    random, trees = np.random.default_rng(seed), replace(model, refiner=None)

    def placed() -> Iterator[tuple[TrainingImage, np.ndarray, np.ndarray]]:
        for image in images:
            rgb = image.load()
            yield image, rgb, background_places(image, rgb, trees, random)

    device = "cuda" if torch.cuda.is_available() else "cpu"
    bank = build_bank(placed(), device)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = build_network()
        fit(network, bank, steps, batch)
        half_people = min(2 * bank.person_count, len(bank.patches))
        samples = draw_windows(bank, torch.randint(half_people, (RANGE_SAMPLES,), device=device))
    return replace(model, refiner=Refiner(export(network, samples.pixels)))
