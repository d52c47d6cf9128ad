"""Local Fisher discriminant analysis.

Sugiyama, "Dimensionality Reduction of Multimodal Labeled Data by Local Fisher Discriminant
Analysis", JMLR 2007; applied to people by Pedagadi, Orwell, Velastin and Boghossian, CVPR 2013.
"""

import numpy as np

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels, members, pairs_within
from reid.metrics.pairwise import blocks, euclidean
from reid.metrics.samples import Samples
from reid.metrics.scatter import leading_directions, pair_scatter, shrink, total_scatter


class LFDA(LinearMetric):
    """FDA that pulls together only those images of a person that are already alike.

    Args:
        n_components: The length of the embedded vectors, if the data has so many dimensions.
        shrinkage: How far the within-person scatter moves towards a multiple of the identity.
        neighbours: The distance to this neighbour of the same person sets each sample's scale.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> LFDA(n_components=5).fit(X, np.arange(20) // 4).transform(X).shape
    (20, 5)
    """

    def __init__(self, n_components: int = 40, shrinkage: float = 0.1, neighbours: int = 7) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.neighbours = neighbours

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        affinities = []
        for rows in members(labels.people):
            squared = euclidean(vectors[rows], vectors[rows]) ** 2
            pairs = np.column_stack(np.triu_indices(len(rows), 1))
            affinities.append(local_affinities(squared, pairs, self.neighbours))
        between, within = local_scatters(vectors, labels.people, np.concatenate(affinities))
        shrink(within, self.shrinkage, vectors)
        _, directions = leading_directions(between, within, self.n_components)
        self.components_ = samples.span.lift(directions)


def local_affinities(squared: np.ndarray, pairs: np.ndarray, neighbour: int) -> np.ndarray:
    """exp(−d²/(σᵢσⱼ)) of each pair, σ being the distance to its `neighbour`-th nearest."""
    count = len(squared)
    rank = min(neighbour, count - 1)
    scales = np.empty(count)
    for rows in blocks(count, count):
        scales[rows] = np.sqrt(np.partition(squared[rows], rank)[:, rank])
    first, second = pairs.T
    widths = scales[first] * scales[second]
    return np.exp(-squared[first, second] / np.where(widths > 0, widths, 1)) * (widths > 0)


def local_scatters(
    vectors: np.ndarray, people: np.ndarray, affinities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The between- and within-person scatter, given the affinities of `pairs_within(people)`."""
    pairs = pairs_within(people)
    within = pair_scatter(vectors, pairs, affinities / np.bincount(people)[people[pairs[:, 0]]])
    # Total scatter weighs every pair by 1/n, so only the pairs of one person need correcting.
    between = total_scatter(vectors)
    between += pair_scatter(vectors, pairs, (affinities - 1) / len(vectors))
    between -= within
    return between, within
