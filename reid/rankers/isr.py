"""ISR: Lisanti, Masi, Bagdanov and Del Bimbo, "Person re-identification by iterative re-weighted
sparse ranking", TPAMI 2015.

A sparse code over the gallery names only a few people. They are ranked, their vectors are made
costly, and the code is found again, which brings the next few forward.
"""

import numpy as np

from reid.rankers.base import Compare
from reid.rankers.clust import ClusterRanker, runs, stack, unit_length
from reid.rankers.lasso import non_negative_lasso


class ISR(ClusterRanker):
    """Ranks the gallery; a "distance" is a position in that order, from 0.

    No vector enters the first code unless its cosine with the probe exceeds `sparsity`. People
    whom no code names follow the others, in the order of their best cosine.

    >>> east, north = np.array([[2.0, 0.0]]), np.array([[0.0, 2.0]])
    >>> ISR().distances([north], [east, north]).tolist()
    [[1.0, 0.0]]
    """

    def __init__(
        self, sparsity: float = 0.9, clusters: int = 10, random_state: int | None = 0
    ) -> None:
        self.sparsity = sparsity
        self.clusters = clusters
        self.random_state = random_state

    def _distances(
        self, probes: list[np.ndarray], gallery: list[np.ndarray], compare: Compare | None
    ) -> np.ndarray:
        if not 0 < self.sparsity < 1:
            raise ValueError(f"sparsity must lie between 0 and 1; got {self.sparsity}.")
        vectors, starts = stack(gallery)
        vectors = unit_length(vectors)
        gram = vectors @ vectors.T
        person = np.repeat(np.arange(len(gallery)), [len(rows) for rows in gallery])
        orders = []
        for run in runs(probes, len(vectors)):
            probe_vectors, probe_starts = stack(run)
            for cosines in np.split(unit_length(probe_vectors) @ vectors.T, probe_starts[1:]):
                named = self._named_people(gram, cosines, person)
                by_cosine = np.argsort(-np.maximum.reduceat(cosines.max(0), starts), kind="stable")
                orders.append(list(dict.fromkeys(named + by_cosine.tolist())))
        return np.argsort(orders, axis=1).astype(np.float64)

    def _named_people(self, gram: np.ndarray, cosines: np.ndarray, person: np.ndarray) -> list[int]:
        """The people that successive codes of one probe set bring forward, with repeats."""
        named: list[int] = []
        appearances = np.zeros(person[-1] + 1, int)
        nothing, hard_weights = np.zeros((2, *cosines.shape))
        code = non_negative_lasso(gram, cosines - self.sparsity, nothing)
        while code.any():
            smallest = code[code > 0].min()
            soft_weights = (code.min() + smallest) / (code + smallest)
            code = non_negative_lasso(gram, cosines - self.sparsity * soft_weights, code)

            explained = _explained(gram, cosines, code, person).max(axis=0)
            best_first = np.argsort(-explained, kind="stable")
            found = best_first[: np.count_nonzero(explained > explained.min())]
            named += found.tolist()
            appearances[found] += 1
            if not len(found) or appearances.all() or appearances.max() > len(cosines):
                break

            hard_weights += np.where(code > 0, 1, 1 / len(gram))
            code = non_negative_lasso(gram, cosines - self.sparsity * hard_weights, nothing)
        return named


def _explained(
    gram: np.ndarray, cosines: np.ndarray, code: np.ndarray, person: np.ndarray
) -> np.ndarray:
    """‖b‖² − ‖b − G_k α_k‖² for each probe vector b and person k."""
    used = np.flatnonzero(code.any(axis=0))
    within = gram[np.ix_(used, used)] * (person[used, None] == person[used])
    terms = code[:, used] * (2 * cosines[:, used] - code[:, used] @ within)
    return terms @ (person[used, None] == np.arange(person[-1] + 1))
