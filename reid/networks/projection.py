"""The last step of a compact network, found in closed form once it is trained.

A network's last layer is best on the cameras that it learned from. Its early layers' colours and
textures carry over to other cameras better, once what varies within one person is whitened away.
"""

import torch
from torch import nn

SHRINKAGE = 0.5  # of the within-person covariance, as a multiple of its mean variance
EARLY_WEIGHT = 0.9  # the early layers' length in the result, against the last layer's
DAMPING = 30  # of an axis, by its share of the variance, so that a few do not decide every match


@torch.no_grad()
def fit_projection(
    last: torch.Tensor, early: torch.Tensor, people: torch.Tensor, dimensions: int
) -> nn.Linear:
    """A map from `last` and `early` side by side, each (n, any length), to their principal axes."""
    centre = torch.cat([last.mean(0), early.mean(0)])
    last, early = last - last.mean(0), early - early.mean(0)
    whitening = early.new_zeros(0, 0)
    if early.numel():
        whitening = _within_person_whitening(early, people)
        whitening = whitening @ _principal_axes(early @ whitening, dimensions)
        whitening *= EARLY_WEIGHT * last.norm() / (early @ whitening).norm().clamp(min=1e-12)
    both = torch.cat([last, early @ whitening], 1)
    axes = _principal_axes(both, dimensions)
    variances = (both @ axes).var(0)
    axes *= (1 + DAMPING * variances / variances.sum().clamp(min=1e-12)).rsqrt()
    of_last, of_early = axes.tensor_split([last.shape[1]])
    projection = nn.Linear(len(centre), dimensions, device=last.device)
    projection.weight[:] = torch.cat([of_last, whitening @ of_early]).T
    projection.bias[:] = -projection.weight @ centre
    return projection


def _within_person_whitening(vectors: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    _, owners, counts = people.unique(return_inverse=True, return_counts=True)
    totals = vectors.new_zeros(len(counts), vectors.shape[1]).index_add(0, owners, vectors)
    covariance = (vectors - (totals / counts[:, None])[owners]).T.cov()
    covariance.diagonal().add_(SHRINKAGE * covariance.diagonal().mean() + 1e-12)
    identity = torch.eye(len(covariance), device=vectors.device)
    factor = torch.linalg.cholesky(covariance, upper=True)
    return torch.linalg.solve_triangular(factor, identity, upper=True)


def _principal_axes(centred: torch.Tensor, count: int) -> torch.Tensor:
    """(length, count), with zeros beyond the axes that the data has."""
    axes = torch.svd_lowrank(centred, min(count + 32, *centred.shape), niter=4)[2][:, :count]
    return nn.functional.pad(axes, (0, count - axes.shape[1]))
