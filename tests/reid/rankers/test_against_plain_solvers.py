"""Each ranker beside a slow, literal solution, in which vectors are columns."""

import numpy as np
import pytest
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

from reid.rankers import build_ranker
from reid.rankers.lasso import non_negative_lasso

norm = np.linalg.norm


def sets_of(length, seed=0, noise=0.4):
    random = np.random.default_rng(seed)
    looks = 1.5 + random.normal(size=(6, length))
    return [
        [random.normal(looks[person], noise, (size, length)) for person, size in enumerate(sizes)]
        for sizes in ([1, 4, 10, 7], [6, 1, 10, 2, 5, 3])
    ]


def for_each_pair(distance, probes, gallery):
    return [[distance(x.T, y.T) for y in gallery] for x in probes]


def test_aver_is_the_distance_of_the_means():
    probes, gallery = sets_of(5)
    np.testing.assert_allclose(
        build_ranker("aver").distances(probes, gallery, lambda a, b: cdist(a, b, "cityblock")),
        for_each_pair(lambda x, y: np.abs(x.mean(1) - y.mean(1)).sum(), probes, gallery),
    )


def test_centres_of_sparse_histograms_are_not_negative():
    histograms = np.random.default_rng(0).normal(-1, 1, (60, 500)).clip(0).astype(np.float32)
    assert build_ranker("rnp").pool(histograms).min() == 0


def test_clusters_are_a_fixed_point_of_k_means():
    vectors = np.random.default_rng(0).random((80, 5))
    centres = build_ranker("rnp").pool(vectors)
    nearest = cdist(vectors, centres).argmin(axis=1)
    assert 5 < len(centres) <= 10
    np.testing.assert_allclose(centres, [vectors[nearest == k].mean(0) for k in np.unique(nearest)])


@pytest.mark.parametrize(("length", "variance"), [(40, 0.5), (40, 0.95), (3, 0.5), (6, 0.9)])
def test_ahisd(length, variance):
    def directions(x):
        axes, values, _ = np.linalg.svd(x - x.mean(1, keepdims=True), full_matrices=False)
        held = np.r_[0, np.cumsum(values**2)]
        return axes[:, : np.argmax(held >= variance * held[-1])]

    def gap(x, y):
        span, difference = np.hstack([directions(x), directions(y)]), x.mean(1) - y.mean(1)
        return norm(difference - span @ np.linalg.lstsq(span, difference)[0])

    probes, gallery = sets_of(length)
    gallery.append(probes[2] + 1)  # a parallel hull
    np.testing.assert_allclose(
        build_ranker("ahisd", variance=variance).distances(probes, gallery),
        for_each_pair(gap, probes, gallery),
        atol=1e-5,
    )


@pytest.mark.parametrize("length", [4, 40])
def test_rnp(length):
    def gap(x, y):
        x, y = x / norm(x, axis=0), y / norm(y, axis=0)
        in_x = np.arange(x.shape[1] + y.shape[1]) < x.shape[1]
        system = np.vstack([in_x, ~in_x, np.hstack([x, -y]), 0.1**0.5 * np.eye(len(in_x))])
        mix = np.linalg.lstsq(system, np.arange(len(system)) < 2)[0]
        ours, theirs = x @ mix[in_x], y @ mix[~in_x]
        return norm(ours / norm(ours) - theirs / norm(theirs))

    probes, gallery = sets_of(length)
    np.testing.assert_allclose(
        build_ranker("rnp").distances(probes, gallery), for_each_pair(gap, probes, gallery)
    )


@pytest.mark.parametrize("iterations", [1, 2, 30])
@pytest.mark.parametrize("length", [8, 60])
def test_srid(length, iterations):
    probes, gallery = sets_of(length)
    G = np.vstack(gallery).T
    owner = np.repeat(range(len(gallery)), [len(vectors) for vectors in gallery])
    people = [owner == k for k in range(len(gallery))]

    def residuals(b):
        beta = 2 * len(b) / norm(b, 1)
        (z, u), (e, v) = np.zeros((2, len(owner))), np.zeros((2, len(b)))
        for _ in range(iterations):
            x = np.linalg.solve(np.eye(len(owner)) + G.T @ G, z - u + G.T @ (b + v - e))
            e = np.sign(b - G @ x + v) * np.maximum(np.abs(b - G @ x + v) - 1 / beta, 0)
            for k in people:
                z[k] = max(0, 1 - 1 / (beta * norm(x[k] + u[k]))) * (x[k] + u[k])
            u, v = u - 0.1 * (z - x), v - 0.1 * (G @ x + e - b)
        return np.array([norm(b - G[:, k] @ x[k] - e) for k in people])

    np.testing.assert_allclose(
        build_ranker("srid", iterations=iterations).distances(probes, gallery),
        [sum(map(residuals, vectors)) for vectors in probes],
    )


def plain_lasso(gram, gain):
    """Completing the square turns it into SciPy's non-negative least squares."""
    root = np.linalg.cholesky(gram)
    return nnls(root.T, solve_triangular(root, gain, lower=True))[0]


@pytest.mark.parametrize("length", [3, 12, 60])
def test_lasso_meets_the_conditions_for_an_optimum_even_if_singular(length):
    random = np.random.default_rng(length)
    G = 1 + random.normal(size=(40, length))
    G[30:] = G[:10]
    G /= norm(G, axis=1, keepdims=True)
    gains = (1 + random.normal(size=(25, length))) @ G.T - 0.05 * random.random((25, 40))
    for start in (np.zeros((25, 40)), np.maximum(random.normal(size=(25, 40)), 0)):
        codes = non_negative_lasso(G @ G.T, gains, start)
        slopes = gains - codes @ G @ G.T
        assert codes.min() == 0 < codes.max()
        assert slopes.max() < 1e-6
        assert np.abs(slopes[codes > 0]).max() < 1e-6


@pytest.mark.parametrize("sparsity", [0.2, 0.9])
@pytest.mark.parametrize("seed", range(4))
def test_isr(sparsity, seed):
    probes, gallery = sets_of(40, seed, noise=0.55)
    G = np.vstack(gallery).T
    G /= norm(G, axis=0)
    owner = np.repeat(range(len(gallery)), [len(vectors) for vectors in gallery])
    people = [owner == k for k in range(len(gallery))]

    def order(vectors):
        B = vectors.T / norm(vectors, axis=1)

        def solve(weights):
            gains = G.T @ B - sparsity * weights
            return np.column_stack([plain_lasso(G.T @ G, gain) for gain in gains.T])

        listed, hard, code = [], 0, solve(1)
        while code.any():
            soft = 1 / (code + code[code > 0].min())
            code = solve(soft / soft.max())
            residuals = [norm(B - G[:, k] @ code[k], axis=0).min().round(12) for k in people]
            listed += [k for k in np.argsort(residuals) if residuals[k] < max(residuals)]
            if len(set(listed)) == len(people) or np.bincount(listed).max() > len(vectors):
                break
            hard = hard + np.where(code > 0, 1, 1 / len(owner))
            code = solve(hard)
        rest = sorted(range(len(people)), key=lambda k: -(B.T @ G[:, people[k]]).max())
        return list(dict.fromkeys(listed + rest))

    positions = build_ranker("isr", sparsity=sparsity).distances(probes, gallery)
    assert positions.argsort(axis=1).tolist() == [order(vectors) for vectors in probes]


def test_isr_is_not_at_chance_when_no_cosine_reaches_the_threshold():
    gallery = list(np.eye(3)[:, None])
    assert build_ranker("isr").distances([[[4, 5, 6]]], gallery).tolist() == [[2, 1, 0]]
