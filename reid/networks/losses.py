"""What training minimises. `vectors` are (n, d), and `people` their n labels."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

IDE_DROPOUT = 0.5
COSINE_MARGIN, COSINE_SHARPNESS = 0.2, 30
LOOK_ALIKES = 7
TRIPLET_SHARPNESS = 16
CONTRASTIVE_MARGIN = 1.2
DISTILLING_SHARPNESS = 8


class Classifiers(nn.Module):
    """Softmax cross-entropy over the training people, for each branch of a network."""

    def __init__(self, branches: int, channels: int, people: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.001 * torch.randn(branches, channels, people))

    def forward(
        self, branches: torch.Tensor, people: torch.Tensor, margin: bool = False
    ) -> torch.Tensor:
        """With `margin`, CosFace (Wang et al., CVPR 2018): the right cosine must win by enough."""
        labels = people.repeat(len(self.weight))
        if margin:
            units = functional.normalize(branches.float(), dim=2).transpose(0, 1)
            alike = (units @ functional.normalize(self.weight)).flatten(0, 1).float()
            handicap = COSINE_MARGIN * functional.one_hot(labels, alike.shape[1])
            return functional.cross_entropy(COSINE_SHARPNESS * (alike - handicap), labels)
        if branches.shape[1] == 1:  # a backbone's own output, whose large mean swamps Adam's steps
            centred = functional.batch_norm(branches.mT.float(), None, None, training=True).mT
            branches = functional.dropout(centred, IDE_DROPOUT)
        logits = (branches.transpose(0, 1) @ self.weight).flatten(0, 1).float()
        return functional.cross_entropy(logits, labels, label_smoothing=0.1)

    @torch.no_grad()
    def look_alikes(self) -> np.ndarray:
        """For each person, the few others whose classifiers are most like theirs."""
        units = functional.normalize(self.weight.flatten(0, 1).T)
        count = min(1 + LOOK_ALIKES, len(units))
        nearest = [(some @ units.T).topk(count).indices[:, 1:] for some in units.split(1024)]
        return torch.cat(nearest).cpu().numpy()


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
