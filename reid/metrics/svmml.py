"""Metric learning with a locally adaptive threshold.

Li, Chang, Liang, Huang, Cao and Smith, "Learning Locally-Adaptive Decision Functions for Person
Verification", CVPR 2013.
"""

import numpy as np

from reid.metrics.base import Metric
from reid.metrics.labels import Labels
from reid.metrics.samples import Samples


class SVMML(Metric):
    """A logistic classifier of pairs, ½xᵀAx + ½zᵀAz − xᵀBz + b, which may be negative.

    Vectors are first centred and scaled to a root-mean-square length of 2. It starts from half the
    squared Euclidean distance and learns from all pairs, whatever their cameras. A vector embeds as
    its own term, then its coordinates in the training span, then itself.

    Args:
        own_penalty: The weight of ½‖A‖².
        cross_penalty: The weight of ½‖B‖².
        max_iter: Conjugate-gradient steps.

    >>> X = np.random.default_rng(0).random((20, 50))
    >>> SVMML().fit(X, np.arange(20) // 2).distances(X[:2], X).shape
    (2, 20)
    """

    closed_form = False
    projects = False

    def __init__(
        self, own_penalty: float = 1e-8, cross_penalty: float = 1e-6, max_iter: int = 100
    ) -> None:
        self.own_penalty = own_penalty
        self.cross_penalty = cross_penalty
        self.max_iter = max_iter

    @property
    def _embedded_length(self) -> int:
        return 1 + len(self.cross_) + self.n_features_in_

    def _learn(self, samples: Samples, labels: Labels) -> None:
        # Long or off-centre vectors saturate the loss, and the descent then falls short of L2.
        self.mean_ = samples.values.mean(axis=0, dtype=np.float64)
        self.scale_ = 2 / samples.spread
        vectors = self.scale_ * samples.span.coordinates
        rank = vectors.shape[1]
        model = PairClassifier(
            vectors.astype(np.float32),
            labels.people,
            (self.own_penalty, self.cross_penalty),
            outside=samples.shape[1] - rank,
        )
        parameters = _conjugate_gradients(model, self.max_iter)
        own, cross, self.bias_ = model.unpack(parameters)
        self.own_gain_, self.cross_gain_ = (parameters[-3:-1] / model.outside_norm).tolist()
        self.cross_, rotation = np.linalg.eigh(cross - self.cross_gain_ * np.eye(rank))
        self.own_ = rotation.T @ (own - self.own_gain_ * np.eye(rank)) @ rotation
        self.axes_ = samples.span.lift(rotation)

    def _embed(self, samples: Samples, cameras: np.ndarray | None) -> np.ndarray:
        values = self.scale_ * (samples.values - self.mean_)
        inside = values @ self.axes_
        own = np.vecdot(inside @ self.own_, inside) + self.own_gain_ * np.vecdot(values, values)
        return np.column_stack([own / 2, inside, values])

    def _compare(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        weights = np.full(A.shape[1], self.cross_gain_)
        weights[: 1 + len(self.cross_)] = 0, *self.cross_
        return self.bias_ - (A * weights) @ B.T + A[:, :1] + B[:, 0]


class PairClassifier:
    """The mean logistic loss of the pairs of one person, plus that of the other pairs.

    The parameters are one flat array: A and B within the span, their norms in the `outside` other
    dimensions, where they stay multiples of I, and b. The margins (n, n) are linear in them.
    """

    def __init__(
        self, vectors: np.ndarray, people: np.ndarray, penalties: tuple[float, float], outside: int
    ) -> None:
        count, self.rank = vectors.shape
        self._vectors = vectors
        self._same = np.nonzero(people[:, None] == people)
        self._weights = np.full((count, count), 1 / (count**2 - len(self._same[0])), vectors.dtype)
        self._weights[self._same] = 1 / (len(self._same[0]) - count)
        np.fill_diagonal(self._weights, 0)
        self.outside_norm = np.sqrt(max(outside, 1))
        identity = np.eye(self.rank).ravel()
        self.start = np.r_[identity, identity, [self.outside_norm] * 2, 0].astype(vectors.dtype)
        self.penalties = np.r_[np.repeat(penalties, len(identity)), penalties, 0].astype(
            vectors.dtype
        )

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        own, cross = parameters[:-3].reshape(2, self.rank, self.rank)
        return own, cross, float(parameters[-1])

    def margins(self, parameters: np.ndarray) -> np.ndarray:
        """The classifier's output for every pair, signed so that more is better."""
        own, cross, bias = self.unpack(parameters)
        halves = (np.vecdot(self._vectors @ own, self._vectors) + bias) / 2
        margins = -(self._vectors @ cross) @ self._vectors.T
        margins += halves
        margins += halves[:, None]
        margins[self._same] *= -1
        return margins

    def pulls(self, margins: np.ndarray) -> np.ndarray:
        """How fast the loss falls as each margin grows."""
        pulls = np.minimum(margins, 50)
        np.exp(pulls, out=pulls)
        pulls += 1
        return np.divide(self._weights, pulls, out=pulls)

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        """The gradient of the loss, without the penalties. It overwrites `pulls`."""
        pulls[self._same] *= -1
        totals = pulls.sum(axis=1)
        own = self._vectors.T @ (-totals[:, None] * self._vectors)
        cross = self._vectors.T @ (pulls @ self._vectors)
        return np.concatenate([own.ravel(), cross.ravel(), [0, 0, -totals.sum()]], dtype=own.dtype)


def _conjugate_gradients(model: PairClassifier, steps: int) -> np.ndarray:
    """Polak–Ribière descent from the model's start. The margins move along with the parameters."""
    parameters = model.start.copy()
    margins = model.margins(parameters)
    gradient = model.gradient(model.pulls(margins)) + model.penalties * parameters
    direction, step, last_slope = -gradient, 1.0, -1.0
    for _ in range(steps):
        if gradient @ direction >= 0:
            direction = -gradient
        slope = float(gradient @ direction)
        if slope > -1e-30:
            break
        change = model.margins(direction)
        step = _line_search(
            model, parameters, margins, direction, change, slope, step * min(10, last_slope / slope)
        )
        parameters += step * direction
        margins += step * change
        previous, last_slope = gradient, slope
        gradient = model.gradient(model.pulls(margins)) + model.penalties * parameters
        direction *= gradient @ (gradient - previous) / (previous @ previous)
        direction -= gradient
    return parameters


def _line_search(
    model: PairClassifier,
    parameters: np.ndarray,
    margins: np.ndarray,
    direction: np.ndarray,
    change: np.ndarray,
    first_slope: float,
    step: float,
) -> float:
    """A step at which the slope is a tenth of the first. The loss is convex, so slopes suffice."""
    penalised = model.penalties * direction
    offset, curvature = float(penalised @ parameters), float(penalised @ direction)
    short, short_slope, long, long_slope = 0.0, first_slope, np.inf, np.inf
    for _ in range(40):
        pull = float(np.vecdot(model.pulls(margins + step * change), change).sum())
        slope = offset + step * curvature - pull
        if abs(slope) < -0.1 * first_slope:
            return step
        if slope < 0:
            short, short_slope = step, slope
        else:
            long, long_slope = step, slope
        if long == np.inf:
            step *= 3
        else:
            crossing = short_slope / (short_slope - long_slope)
            step = short + (long - short) * min(max(crossing, 0.1), 0.9)
    return short
