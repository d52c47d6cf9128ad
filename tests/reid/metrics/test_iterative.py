"""Losses against their definitions, gradients against finite differences, solvers against loops."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from reid.metrics import build_metric
from reid.metrics.absolute import AbsoluteDifferences
from reid.metrics.itml import distance_bounds
from reid.metrics.labels import Labels
from reid.metrics.lmnn import MarginLoss
from reid.metrics.pcca import PairLoss
from reid.metrics.prdc import TripletLoss
from reid.metrics.ranksvm import RankingObjective
from reid.metrics.svmml import PairClassifier

COUNT = 24
PEOPLE, CAMERAS = np.arange(COUNT) // 2, np.arange(COUNT) % 2
LABELS = Labels(PEOPLE, CAMERAS, COUNT)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def vectors(random, length):
    return random.random((COUNT // 2, length))[PEOPLE] + random.random((COUNT, length))


def softplus(values):
    return np.logaddexp(0, values)


def assert_gradient(loss, gradient, point, tolerance=1e-6):
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    expected = np.array([loss(point + step) - loss(point - step) for step in steps]) / 2e-6
    np.testing.assert_allclose(gradient.ravel(), expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("length", [1, 256, 700])
def test_absolute_differences_act_as_their_matrix(random, length):
    X, pairs = vectors(random, length), random.integers(COUNT, size=(1100, 2))
    matrix, operator = np.abs(X[pairs[:, 0]] - X[pairs[:, 1]]), AbsoluteDifferences(X, pairs)
    right, left = random.random(length), random.random(1100) * random.integers(2, size=1100)
    np.testing.assert_allclose(operator.dot(right), matrix @ right, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(operator.weighted_sum(left), left @ matrix, rtol=1e-5)


def sampled_pairs(ratio):
    positives, negatives = LABELS.sample_pairs(ratio, np.random.default_rng(0))
    return np.vstack([positives, negatives]), np.repeat([1, -1], [len(positives), len(negatives)])


def pcca_loss(embedded):
    pairs, signs = sampled_pairs(1)
    squared = cdist(embedded, embedded, "sqeuclidean")[*pairs.T]
    return softplus(3 * signs * (squared - 1)).sum() / 3


def test_pcca_gradient(random):
    embedded, loss = vectors(random, 3), PairLoss(LABELS, 1, 3.0, 0)
    assert_gradient(pcca_loss, loss.gradient(loss.differences @ embedded), embedded)


@pytest.mark.parametrize("name", ["pcca", "kpcca-linear", "rpcca-linear"])
def test_the_pccas_follow_plain_gradient_descent(random, name):
    X, Z = vectors(random, 40), vectors(random, 40)
    penalty, settings = (0.3, {"penalty": 0.3}) if name == "rpcca-linear" else (0, {})
    metric = build_metric(name, n_components=4, max_iter=8, **settings).fit(X, PEOPLE, CAMERAS)
    rows, tests, back = X, Z, X.T
    if name != "pcca":
        scale = 1 / X.var(axis=0).sum()
        rows, tests, back = scale * X @ X.T, scale * Z @ X.T, np.eye(COUNT)

    def objective(A):
        return pcca_loss(rows @ A) + (penalty and penalty * np.trace(A.T @ rows @ A))

    _, spreads, axes = np.linalg.svd(rows - rows.mean(axis=0))
    A, loss = axes[:4].T / spreads[:4], PairLoss(LABELS, 1, 3.0, 0)
    A /= cdist(rows @ A, rows @ A)[*sampled_pairs(1)[0].T].mean()
    decrease = None
    for _ in range(8):
        direction = back @ loss.gradient(loss.differences @ rows @ A) + 2 * penalty * A
        step = 0.1 if decrease is None else decrease / np.linalg.norm(direction)
        while (decrease := objective(A) - objective(A - step * direction)) < 0:
            step *= 0.9
        A = A - step * direction
    np.testing.assert_allclose(metric.distances(Z, Z), cdist(tests @ A, tests @ A), atol=1e-5)


@pytest.mark.parametrize(("length", "strictness"), [(6, 1.0), (40, 1.0), (40, 5.0)])
def test_itml_equals_one_projection_at_a_time_and_ranks_by_m(random, length, strictness):
    X, Z = vectors(random, length), vectors(random, length)
    seeded = np.random.default_rng(0)
    LABELS.sample_pairs(10, seeded)
    near, far = distance_bounds(X - X.mean(axis=0), seeded)
    pairs, signs = sampled_pairs(10)
    M, duals, targets = np.eye(length), np.zeros(len(pairs)), np.where(signs > 0, near, far)
    for _, k in product(range(4), seeded.permutation(len(pairs))):
        delta, y = X[pairs[k, 0]] - X[pairs[k, 1]], signs[k]
        p = delta @ M @ delta
        a = min(duals[k], y * strictness / (strictness + 1) * (1 / p - 1 / targets[k]))
        duals[k] -= a
        targets[k] = 1 / (1 / targets[k] + y * a / strictness)
        M += y * a / (1 - y * a * p) * np.outer(M @ delta, M @ delta)
    metric = build_metric("itml", strictness=strictness, max_updates=3 * len(pairs), tolerance=0)
    actual = metric.fit(X, PEOPLE, CAMERAS).distances(Z, Z)
    np.testing.assert_allclose(actual, cdist(Z, Z, "mahalanobis", VI=M), atol=1e-6)


def test_lmnn_loss_and_gradient(random):
    X, people, L = vectors(random, 5), PEOPLE // 2, random.normal(size=(5, 5))
    same = people[:, None] == people
    targets = np.where(same & ~np.eye(COUNT, dtype=bool), cdist(X, X), np.inf).argmin(axis=1)

    def definition(L):
        d = cdist(X @ L, X @ L, "sqeuclidean")
        own = d[np.arange(COUNT), targets]
        return own.sum() / 2 + (1 + own[:, None] - d).clip(0)[~same].sum() / 2

    value, gradient = MarginLoss(X, people)(L)
    assert value == pytest.approx(definition(L))
    assert_gradient(definition, gradient, L)


def test_lmnn_puts_every_impostor_behind_the_target_when_it_can(random):
    X = vectors(random, 40) + random.normal(size=(COUNT, 1))
    distances = build_metric("lmnn").fit(X, PEOPLE).distances(X, X) + np.diag([np.inf] * COUNT)
    assert (PEOPLE[distances.argmin(axis=1)] == PEOPLE).all()


def test_prdc_loss_and_gradient(random):
    loss = TripletLoss(*LABELS.sample_pairs(10, random), per_sample=3)
    near, far = loss.pairs[loss.near], loss.pairs[loss.far]
    assert len(near) == 3 * COUNT
    assert (np.ptp(PEOPLE[near], axis=1) == 0).all() and (np.ptp(PEOPLE[far], axis=1) > 0).all()
    assert all(len(set(p) & set(q)) == 1 for p, q in zip(near, far, strict=True))

    earlier, scores = random.normal(size=(2, len(loss.pairs)))
    loss.adopt(earlier)

    def definition(scores):
        distances = earlier**2 + scores**2
        return softplus(distances[loss.near] - distances[loss.far]).mean()

    assert loss.value(scores) == pytest.approx(definition(scores))
    assert_gradient(definition, loss.gradient(scores), scores)


def test_prdc_sums_squares_along_orthogonal_directions(random):
    X = vectors(random, 12)
    metric = build_metric("prdc").fit(X, PEOPLE, CAMERAS)
    W = metric.components_
    assert W.shape[1] > 1
    np.testing.assert_allclose(np.triu(W.T @ W, 1), 0, atol=1e-9)
    expected = np.sum((np.abs(X[:, None] - X) @ W) ** 2, axis=2)
    np.testing.assert_allclose(metric.distances(X, X), expected, atol=1e-5 * expected.max())


def ranksvm_objective(X):
    gaps = np.array(
        [
            np.abs(X[i] - X[i ^ 1]) - np.abs(X[i] - X[j])
            for i, j in product(range(COUNT), repeat=2)
            if PEOPLE[i] != PEOPLE[j]
        ]
    )
    assert len(gaps) == 12 * 4 * 11
    return lambda w: w @ w / 2 + 0.1 / 12 * (1 + gaps @ w).clip(0).sum()


def test_ranksvm_objective_and_gradient(random):
    X, w = vectors(random, 7), random.normal(size=7)
    value, gradient = RankingObjective(X, 0.1)(w)
    assert value == pytest.approx(ranksvm_objective(X)(w), rel=1e-5)
    assert_gradient(ranksvm_objective(X), gradient, w, 1e-5)


def test_ranksvm_reaches_the_minimum(random):
    X = vectors(random, 7)
    objective, metric = ranksvm_objective(X), build_metric("ranksvm").fit(X, PEOPLE, CAMERAS)
    assert objective(metric.weights_) < 1.002 * minimize(objective, np.zeros(7)).fun
    expected = np.abs(X[:, None] - X) @ metric.weights_
    np.testing.assert_allclose(metric.distances(X, X), expected, atol=1e-5)


def svmml_outputs(X, A, B, b):
    own = np.einsum("ij,jk,ik->i", X, A, X) / 2
    return own[:, None] + own - X @ (B + B.T) @ X.T / 2 + b


def svmml_loss(outputs):
    pairs = np.array(list(combinations(range(COUNT), 2))).T
    values, same = outputs[*pairs], PEOPLE[pairs[0]] == PEOPLE[pairs[1]]
    return softplus(values[same]).mean() + softplus(-values[~same]).mean()


def test_svmml_gradient(random):
    X = vectors(random, 4)
    model = PairClassifier(X, PEOPLE, (0, 0), outside=0)
    A, B = (M + M.T for M in random.normal(size=(2, 4, 4)))
    point = np.r_[A.ravel(), B.ravel(), 1, 1, 0.3]
    gradient = model.gradient(model.pulls(model.margins(point)))
    assert_gradient(lambda p: svmml_loss(svmml_outputs(X, *model.unpack(p))), gradient, point)


@pytest.mark.parametrize("length", [3, 26])
def test_svmml_reaches_the_minimum_of_the_full_space(random, length):
    X, Z = vectors(random, length), vectors(random, length)
    metric = build_metric("svmml", own_penalty=0.1, cross_penalty=0.2).fit(X, PEOPLE)
    scale = 2 / np.sqrt(X.var(axis=0).sum())
    train, test = scale * (X - X.mean(axis=0)), scale * (Z - X.mean(axis=0))
    same = PEOPLE[:, None] == PEOPLE
    signs = np.where(same, 1, -1)
    weights = np.where(same, 1 / COUNT, 1 / (~same).sum()) * (1 - np.eye(COUNT))
    A, B, b = np.eye(length), np.eye(length), 0.0
    for _ in range(3000):
        slopes = weights * signs / (1 + np.exp(-signs * svmml_outputs(train, A, B, b)))
        A = A - 0.2 * (train.T * slopes.sum(axis=1) @ train + 0.1 * A)
        B = B - 0.2 * (0.2 * B - train.T @ slopes @ train)
        b -= 0.2 * slopes.sum()
    np.testing.assert_allclose(metric.distances(Z, Z), svmml_outputs(test, A, B, b), atol=1e-3)
