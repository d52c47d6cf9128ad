"""Makes training crops look as if other cameras and detectors had taken them.

Everything works on a whole batch on its own device, so a GPU never waits for a data loader.
"""

import torch
from torch.nn import functional

HALF_BODIES, OCCLUDED, BLURRED = 0.1, 0.25, 0.25  # shares of the crops, at full strength
LUMA = (0.299, 0.587, 0.114)


def augment(images: torch.Tensor, strength: float) -> torch.Tensor:
    """Random versions of (n, 3, height, width) images from 0 to 1. Strength 0 only mirrors."""
    images = torch.where(_chosen(images, 0.5), images.flip(3), images)
    if strength:
        for change in (_reframe, _occlude, _relight, _degrade):
            images = change(images, strength)
    return images.contiguous(memory_format=torch.channels_last)


def splice(images: torch.Tensor, step: int) -> torch.Tensor:
    """New outfits: each image's top half on the legs of the one `step` places before it."""
    _, y = _grid(images)
    lower = torch.sigmoid(25 * (y - 0.15 * _noise(images)))
    return torch.lerp(images, images.roll(step, 0), lower)


def _noise(images: torch.Tensor, channels: int = 1) -> torch.Tensor:
    """A number from -1 to 1 for each image."""
    return 2 * torch.rand(len(images), channels, 1, 1, device=images.device) - 1


def _chosen(images: torch.Tensor, share: float) -> torch.Tensor:
    return _noise(images).abs() < share


def _grid(images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The x and y of the pixels' centres, where the image spans -1 to 1."""
    y, x = ((2 * torch.arange(n, device=images.device) + 1) / n - 1 for n in images.shape[2:])
    return x, y[:, None]


def _reframe(images: torch.Tensor, strength: float) -> torch.Tensor:
    """Loose, tight, shifted and leaning boxes, and some that end at the waist or the knees."""
    x, y = _grid(images)
    shown = torch.where(_chosen(images, HALF_BODIES * strength), 0.68 + 0.14 * _noise(images), 1)
    wide, tall, right, down, lean = (strength * _noise(images) for _ in range(5))
    across = (x * torch.exp(0.22 * wide - 0.04) + 0.14 * right + 0.12 * lean * y) * shown.sqrt()
    along = (y * torch.exp(0.1 * tall) + 0.07 * down + 1) * shown - 1
    places = torch.stack(torch.broadcast_tensors(across, along), -1)[:, 0]
    return functional.grid_sample(images, places, padding_mode="reflection", align_corners=False)


def _occlude(images: torch.Tensor, strength: float) -> torch.Tensor:
    """A rectangle of another crop, moved so that it is no plausible part of this person."""
    x, y = _grid(images)
    inside = ((x - _noise(images)).abs() < 0.55 + 0.35 * _noise(images)) & (
        (y - _noise(images)).abs() < 0.3 + 0.15 * _noise(images)
    )
    other = images.roll((len(images) // 2, images.shape[3] // 2), (0, 3))
    return torch.where(inside & _chosen(images, OCCLUDED * strength), other, images)


def _relight(images: torch.Tensor, strength: float) -> torch.Tensor:
    """Exposure, white balance, gamma, saturation and haze. Hue tells people apart, so it stays."""
    exposure, gamma, saturation, haze = (strength * _noise(images) for _ in range(4))
    gains = torch.exp(0.4 * exposure + 0.1 * strength * _noise(images, 3))
    images = (images.clamp(min=1e-4) ** torch.exp(0.35 * gamma)) * gains
    grey = sum(weight * images[:, channel, None] for channel, weight in enumerate(LUMA))
    images = grey + (images - grey) * torch.exp(0.4 * saturation)
    return (images + 0.2 * haze * (images.mean((1, 2, 3), keepdim=True) - images)).clamp(0, 1)


def _degrade(images: torch.Tensor, strength: float) -> torch.Tensor:
    """The blur of someone far away, sharpening, and sensor noise."""
    small = functional.interpolate(images, (48, 24), mode="bilinear", antialias=True)
    blurred = functional.interpolate(small, images.shape[2:], mode="bilinear")
    amount = torch.where(_chosen(images, BLURRED * strength), 1, 0.6 * strength * _noise(images))
    grain = 0.03 * strength * _noise(images).clamp(min=0) * torch.randn_like(images)
    return (torch.lerp(images, blurred, amount) + grain).clamp(0, 1)
