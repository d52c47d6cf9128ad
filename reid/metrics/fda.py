"""Fisher discriminant analysis.

Fisher, "The Use of Multiple Measurements in Taxonomic Problems", Annals of Eugenics, 1936.
"""

from reid.metrics.base import LinearMetric
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples
from reid.metrics.scatter import leading_directions, shrink, total_scatter, within_scatter


class FDA(LinearMetric):
    """Projects to where people's means scatter most, relative to the images of one person.

    Args:
        n_components: The length of the embedded vectors, if the people's means span so many.
        shrinkage: How far the within-person scatter moves towards a multiple of the identity.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((20, 50))
    >>> FDA(n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    def __init__(self, n_components: int = 40, shrinkage: float = 0.1) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _learn(self, samples: Samples, labels: Labels) -> None:
        vectors = samples.span.coordinates
        within = within_scatter(vectors, labels.people)
        between = total_scatter(vectors) - within
        shrink(within, self.shrinkage, vectors)
        # The means span no more directions than this. Rounding would choose any further ones.
        count = min(self.n_components, int(labels.people.max()))
        _, directions = leading_directions(between, within, count)
        self.components_ = samples.span.lift(directions)
