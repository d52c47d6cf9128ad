"""Marginal Fisher analysis.

Yan, Xu, Zhang, Zhang, Yang and Lin, "Graph Embedding and Extensions: A General Framework for
Dimensionality Reduction", TPAMI 2007.
"""

import numpy as np

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples
from reid.metrics.scatter import add_ridge, group_pair_scatter, leading_directions, total_scatter


class MFA(LinearMetric):
    """Projects to unit directions that stretch pairs of two people most, relative to pairs of one.

    Both graphs are complete, as in Karanam et al.; the original joins only near neighbours.

    Args:
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        ridge: Added to the diagonal of the within-person scatter.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> MFA(n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    def __init__(self, n_components: int = 40, ridge: float = 0.1) -> None:
        self.n_components = n_components
        self.ridge = ridge

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        between, within = graph_scatters(vectors, labels.people)
        add_ridge(within, self.ridge, vectors)
        ratios, directions = leading_directions(between, within, self.n_components)
        directions = directions[:, : max(1, np.count_nonzero(ratios >= 1e-10))]
        self.components_ = samples.span.lift(directions / np.linalg.norm(directions, axis=0))


def graph_scatters(vectors: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σ δδᵀ over all pairs of two people, and over all pairs of one."""
    within, _ = group_pair_scatter(vectors, people)
    between = total_scatter(vectors)
    between *= len(vectors)
    between -= within
    return between, within
