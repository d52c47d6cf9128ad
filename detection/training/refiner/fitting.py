"""The network, and its training loop."""

import logging
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.refiner import COLUMNS, ROWS
from detection.training.refiner.windows import Bank, Windows, draw_windows

log = logging.getLogger(__name__)

WIDTHS, STRIDES = (3, 16, 32, 32, 64, 64, 64), (2, 2, 1, 2, 1, 2)
PERSON_SHARE = 0.55  # of a batch
BOX_WEIGHT = 3.0


def build_network(widths: tuple[int, ...] = WIDTHS) -> nn.Sequential:
    """From windows to the log odds of a person, and four corrections of the box."""
    layers: list[nn.Module] = []
    for (inputs, outputs), stride in zip(pairwise(widths), STRIDES, strict=True):
        convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
    whole = nn.Conv2d(widths[-1], 128, (ROWS // 16, COLUMNS // 16), bias=False)
    head = [whole, nn.BatchNorm2d(128), nn.ReLU(), nn.Conv2d(128, 5, 1), nn.Flatten()]
    return nn.Sequential(*layers, *head)


def fit(network: nn.Module, bank: Bank, steps: int, batch: int) -> None:
    """Train on the bank's device. Background that fools the network is drawn more often."""
    device = bank.patches.device
    network.to(device).to(memory_format=torch.channels_last).train()
    quick_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.15)
    people = round(PERSON_SHARE * batch)
    trouble = torch.full((len(bank.patches) - bank.person_count,), 0.1, device=device)
    for step in range(1, steps + 1):
        scenery = torch.multinomial(trouble + 0.02, batch - people, replacement=True)
        persons = torch.randint(bank.person_count, (people,), device=device)
        windows = draw_windows(bank, torch.cat([persons, scenery + bank.person_count]))
        with torch.autocast(device.type, torch.bfloat16, enabled=quick_bfloat16):
            outputs = network(windows.pixels.contiguous(memory_format=torch.channels_last)).float()
        mistakes, misplacement = _losses(outputs, windows)
        optimiser.zero_grad()
        (mistakes.mean() + BOX_WEIGHT * misplacement).backward()
        optimiser.step()
        schedule.step()
        trouble[scenery] = trouble[scenery].lerp(mistakes[people:].detach().clamp(max=1), 0.2)
        if step % max(steps // 10, 1) == 0:
            log.info(
                f"Step {step} of {steps}: loss {mistakes.mean().item():.3f} on scores, "
                f"{misplacement.item():.3f} on boxes."
            )
    network.eval().cpu()


def _losses(outputs: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
    mistakes = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], windows.is_person, windows.weight, reduction="none"
    )
    errors = (outputs[:, 1:] - windows.corrections).abs() * outputs.new_tensor([2, 1, 0.5, 1])
    return mistakes, (errors * windows.known).sum(1).mean()
