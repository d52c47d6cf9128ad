"""What training minimises. `vectors` are (n, d), and `people` their n labels."""

import torch
from torch import nn
from torch.nn import functional

IDE_DROPOUT = 0.5
TRIPLET_SHARPNESS = 16
CONTRASTIVE_MARGIN = 1.2
DISTILLING_SHARPNESS = 8


class Classifiers(nn.Module):
    """Softmax cross-entropy over the training people, for each branch of a network."""

    def __init__(self, branches: int, channels: int, people: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.001 * torch.randn(branches, channels, people))

    def forward(self, branches: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
        if branches.shape[1] == 1:  # a backbone's own output, whose large mean swamps Adam's steps
            centred = functional.batch_norm(branches.mT.float(), None, None, training=True).mT
            branches = functional.dropout(centred, IDE_DROPOUT)
        logits = branches.transpose(0, 1) @ self.weight
        labels = people.repeat(len(logits))
        return functional.cross_entropy(logits.flatten(0, 1).float(), labels, label_smoothing=0.1)


def cosines(vectors: torch.Tensor) -> torch.Tensor:
    unit = functional.normalize(vectors.float())
    return unit @ unit.T


def triplet_loss(vectors: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """A soft margin between each crop's least alike match and its most alike stranger."""
    alike, same = TRIPLET_SHARPNESS * cosines(vectors), people[:, None] == people
    worst_match = (-alike).masked_fill(~same, -1e4).logsumexp(1)
    worst_stranger = alike.masked_fill(same, -1e4).logsumexp(1)
    return functional.softplus(worst_match + worst_stranger).mean()


def contrastive_loss(vectors: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """Hadsell et al., CVPR 2006, over all pairs, with matches and strangers weighing the same."""
    squared, same = (2 - 2 * cosines(vectors)).clamp(min=1e-6), people[:, None] == people
    short = (CONTRASTIVE_MARGIN - squared.sqrt()).relu() * ~same
    return (squared * same).sum() / same.sum() + short.square().sum() / (short > 0).sum().clamp(1)


def distilling_loss(vectors: torch.Tensor, taught: torch.Tensor) -> torch.Tensor:
    """How differently from a teacher's (n, n) cosines each crop ranks the others."""
    itself = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    ours, theirs = (
        (DISTILLING_SHARPNESS * alike).masked_fill(itself, -1e4).log_softmax(1)
        for alike in (cosines(vectors), taught)
    )
    return functional.kl_div(ours, theirs, reduction="batchmean", log_target=True)
