"""Each closed form against the textbook computation: full-size matrices, every pair listed."""

from itertools import combinations

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist, pdist

from reid.metrics import KERNELS, build_metric
from reid.metrics.labels import Labels

COUNT = 36
PEOPLE = np.repeat(np.arange(9), [2, 3, 4, 4, 4, 4, 3, 2, 10])
CAMERAS = np.arange(COUNT) % 3
SAME = PEOPLE[:, None] == PEOPLE
SIZES = SAME.sum(axis=1)


@pytest.fixture(params=[12, 60], ids=["tall", "wide"])
def data(request):
    """Training and test vectors, shorter or longer than there are training vectors."""
    random = np.random.default_rng(request.param)
    X = random.random((9, request.param))[PEOPLE] + random.random((COUNT, request.param))
    return X, 2 * random.random((7, request.param))


def assert_distances(name, data, expected, cameras=CAMERAS, **settings):
    X, Z = data
    actual = build_metric(name, **settings).fit(X, PEOPLE, cameras).distances(Z, Z)
    np.testing.assert_allclose(actual, expected, atol=1e-5 * np.abs(expected).max())


def graph_scatter(X, weights):
    return X.T @ (np.diag(weights.sum(axis=1)) - weights) @ X


def mean_outer(X, pairs):
    return np.mean([np.outer(X[i] - X[j], X[i] - X[j]) for i, j in pairs], axis=0)


def shrunk(scatter, amount):
    return (1 - amount) * scatter + amount * np.trace(scatter) / COUNT * np.eye(len(scatter))


def top(between, within):
    return linalg.eigh(between, within)[1][:, -5:]


def projected(Z, directions):
    return cdist(Z @ directions, Z @ directions)


def quadratic(Z, matrix):
    differences = Z[:, None] - Z
    squared = np.einsum("ijk,kl,ijl->ij", differences, matrix, differences)
    return np.sign(squared) * np.sqrt(np.abs(squared))


def local_directions(X, squared, scales, amount):
    affinity = np.exp(-squared / np.outer(scales, scales))
    within = np.where(SAME, affinity / SIZES, 0)
    between = np.where(SAME, affinity * (1 / COUNT - 1 / SIZES), 1 / COUNT)
    return top(graph_scatter(X, between), shrunk(graph_scatter(X, within), amount))


def kernel(name, A, training):
    def chi(x, z):
        return np.sum((x - z) ** 2 / (x + z + 1e-10))

    if name == "linear":
        return A @ training.T
    if name == "chi2":
        return cdist(A, training, lambda x, z: np.sum(2 * x * z / (x + z + 1e-10)))
    if name == "chi2-rbf":
        return np.exp(-cdist(A, training, chi) / (2 * pdist(training, chi).mean()))
    sigma = np.quantile(pdist(training), 0.25, method="inverted_cdf")
    return np.exp(-cdist(A, training) / (2 * sigma**2))


@pytest.mark.parametrize(("name", "measure"), [("l2", "euclidean"), ("cosine", "cosine")])
def test_fixed_metrics(data, name, measure):
    assert_distances(name, data, cdist(data[1], data[1], measure))


def test_l2_keeps_its_digits_under_a_large_offset():
    Z = np.random.default_rng(0).random((5, 9)) + 1e8
    np.testing.assert_allclose(build_metric("l2").distances(Z[:2], Z[2:]), cdist(Z[:2], Z[2:]))


def test_fda(data):
    X, Z = data
    residuals = X - SAME @ X / SIZES[:, None]
    within = residuals.T @ residuals
    directions = top(np.cov(X.T) * (COUNT - 1) - within, shrunk(within, 0.1))
    assert_distances("fda", data, projected(Z, directions), n_components=5)


def test_fda_of_two_people_is_fishers_one_direction():
    X = np.random.default_rng(0).random((10, 6))
    assert build_metric("fda").fit(X, np.arange(10) % 2).transform(X).shape == (10, 1)


def test_lfda(data):
    X, Z = data
    distances = cdist(X, X)
    scales = [np.sort(distances[i, SAME[i]])[min(7, SIZES[i] - 1)] for i in range(COUNT)]
    directions = local_directions(X, distances**2, scales, 0.1)
    assert_distances("lfda", data, projected(Z, directions), n_components=5)


def test_mfa(data):
    X, Z = data
    directions = top(graph_scatter(X, ~SAME), graph_scatter(X, SAME) + 0.1 * np.eye(X.shape[1]))
    directions /= np.linalg.norm(directions, axis=0)
    assert_distances("mfa", data, projected(Z, directions), n_components=5)


@pytest.mark.parametrize("cameras", [CAMERAS, CAMERAS % 2, None], ids=["three", "two", "none"])
def test_xqda(data, cameras):
    X, Z = data
    pairs = [
        (i, j)
        for i, j in combinations(range(COUNT), 2)
        if cameras is None or cameras[i] != cameras[j]
    ]
    same = mean_outer(X, [p for p in pairs if SAME[p]]) + 0.001 * np.eye(X.shape[1])
    different = mean_outer(X, [p for p in pairs if not SAME[p]])
    left, values, _ = linalg.svd(linalg.inv(same) @ different)
    W = left[:, values > 1]
    matrix = linalg.inv(W.T @ same @ W) - linalg.inv(W.T @ different @ W)
    assert_distances("xqda", data, quadratic(Z @ W, matrix), cameras)


def test_xqda_keeps_its_subspace_on_a_feature_of_little_variance(data):
    X, _ = data
    assert build_metric("xqda").fit(1e-3 * X, PEOPLE).components_.shape[1] >= 8


@pytest.mark.parametrize("weight", [0.1, 1.0])
def test_kissme_keeps_the_full_space(data, weight):
    X, Z = data
    positives, negatives = Labels(PEOPLE, CAMERAS, COUNT).sample_pairs(10, np.random.default_rng(0))
    same, different = (linalg.inv(shrunk(mean_outer(X, p), 0.1)) for p in (positives, negatives))
    values, axes = linalg.eigh(same - weight * different)
    expected = quadratic(Z @ axes, np.diag(values.clip(0)))
    assert_distances("kissme", data, expected, negative_weight=weight)


@pytest.mark.parametrize("name", KERNELS)
def test_klfda(data, name):
    X, Z = data
    K = kernel(name, X, X)
    squared = K.diagonal()[:, None] + K.diagonal() - 2 * K
    directions = local_directions(K, squared, np.sqrt(np.sort(squared)[:, 6]), 0.01)
    expected = projected(kernel(name, Z, X), directions)
    assert_distances(f"klfda-{name}", data, expected, n_components=5)


@pytest.mark.parametrize("name", KERNELS)
def test_kmfa(data, name):
    X, Z = data
    K = kernel(name, X, X)
    directions = top(graph_scatter(K, ~SAME), shrunk(graph_scatter(K, SAME), 0.01))
    expected = projected(kernel(name, Z, X), directions)
    assert_distances(f"kmfa-{name}", data, expected, n_components=5)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("name", KERNELS)
def test_nfst(data, name, repeats):
    X, Z = data
    if repeats:
        X[-1] = X[-2]
    K, C = kernel(name, X, X), np.eye(COUNT) - 1 / COUNT
    values, Q = linalg.eigh(C @ K @ C)
    B = C @ Q[:, values > 1e-7] / np.sqrt(values[values > 1e-7])
    H = B.T @ K @ (np.eye(COUNT) - SAME / SIZES)
    directions = B @ linalg.eigh(H @ H.T)[1][:, :8]
    assert_distances(f"nfst-{name}", data, projected(kernel(name, Z, X), directions))


def test_nfst_collapses_each_training_person(data):
    X, _ = data
    distances = build_metric("nfst-exp").fit(X, PEOPLE).distances(X, X)
    assert distances[SAME].max() < 1e-4 * distances[~SAME].min()


def incomplete_cholesky(K, trace_left):
    columns, residual = [], K.copy()
    while np.trace(residual) > trace_left:
        pivot = residual.diagonal().argmax()
        columns.append(residual[pivot] / np.sqrt(residual[pivot, pivot]))
        residual -= np.outer(columns[-1], columns[-1])
    return np.transpose(columns)


@pytest.mark.parametrize("name", KERNELS)
def test_kcca_pairs_by_person_and_maps_each_view_by_its_own(data, name):
    X, Z = data
    half = COUNT // 2
    C = np.eye(half) - 1 / half
    factors, tests = [], []
    for view in (X[:half], X[half:]):
        K = kernel(name, view, view)
        centred = C @ K @ C / K.diagonal().mean()
        factors.append(incomplete_cholesky(centred, min(1, np.trace(centred) / 100)))
        tests.append((kernel(name, Z, view) - K.mean(axis=0)) @ C @ linalg.pinv(factors[-1]).T)
    Ba, Bb = (0.5 * R.T @ R + 0.5 * np.eye(R.shape[1]) for R in factors)
    cross = factors[1].T @ factors[0]
    squared, beta = linalg.eigh(cross @ linalg.solve(Ba, cross.T), Bb)
    squared, beta = squared[squared > 1e-12], beta[:, squared > 1e-12]
    alpha = linalg.solve(Ba, cross.T @ beta) / np.sqrt(squared + 1e-5)
    expected = cdist(tests[0] @ alpha, tests[1] @ beta, "cosine")

    rows = np.random.default_rng(0).permutation(COUNT)
    metric = build_metric(f"kcca-{name}").fit(X[rows], rows % half, rows // half)
    first, second = np.zeros(len(Z), int), np.ones(len(Z), int)
    np.testing.assert_allclose(metric.distances(Z, Z, first, second), expected, atol=1e-6)
    np.testing.assert_allclose(metric.distances(Z, Z, second, first), expected.T, atol=1e-6)
