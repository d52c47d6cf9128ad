import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from reid import reranking
from reid.metrics import build_metric
from reid.reranking import rerank, rerank_blocks
from reid.scores import score


def crowd(people, views, length, noise, seed=0):
    """Vectors and their people; the first `people` rows show everyone once."""
    random = np.random.default_rng(seed)
    who = np.tile(np.arange(people), views)
    vectors = random.normal(size=(people, length))[who]
    return (vectors + noise * random.normal(size=vectors.shape)).astype(np.float32), who


def dense_rerank(probes, gallery, neighbours, expansion, original_weight):
    """The paper's equations, with sets and full matrices."""
    vectors = np.vstack([probes, gallery])
    distances = cdist(vectors, vectors, "sqeuclidean")
    distances /= distances.max(axis=1, keepdims=True)
    order = distances.argsort(axis=1)

    def mutual(i, k):
        return {j for j in order[i, : k + 1] if i in order[j, : k + 1]}

    encodings = np.zeros_like(distances)
    for i in range(len(vectors)):
        own = mutual(i, neighbours)
        theirs = [mutual(j, round(neighbours / 2)) for j in own]
        members = list(own.union(*(s for s in theirs if 3 * len(s & own) > 2 * len(s))))
        encodings[i, members] = np.exp(-distances[i, members])
    encodings /= encodings.sum(axis=1, keepdims=True)
    encodings = encodings[order[:, :expansion]].mean(axis=1)
    ours, theirs = encodings[: len(probes), None], encodings[len(probes) :]
    jaccard = 1 - np.minimum(ours, theirs).sum(-1) / np.maximum(ours, theirs).sum(-1)
    original = distances[: len(probes), len(probes) :]
    return (1 - original_weight) * jaccard + original_weight * original


@pytest.mark.parametrize("settings", [(20, 6, 0.3), (5, 1, 0.0), (3, 9, 0.5), (130, 125, 0.3)])
def test_agrees_with_the_dense_equations_across_blocks(settings, monkeypatch):
    monkeypatch.setattr(reranking, "BLOCK_DISTANCES", 700)
    monkeypatch.setattr(reranking, "CHUNK_VALUES", 200)
    vectors, _ = crowd(15, 8, 6, noise=0.7)
    np.testing.assert_allclose(
        rerank(vectors[:15], vectors[15:], None, *settings),
        dense_rerank(vectors[:15], vectors[15:], *settings),
        atol=1e-5,
    )


def test_raises_map_when_people_appear_many_times():
    vectors, who = crowd(40, 16, 24, noise=1.0)
    before = score(cdist(vectors[:40], vectors[40:]), who[:40], who[40:])
    after = score(rerank_blocks(vectors[:40], vectors[40:]), who[:40], who[40:])
    assert after.map_step > before.map_step + 0.1


def test_signed_distances_rank_as_their_shifted_selves():
    vectors, _ = crowd(10, 6, 4, noise=0.5)
    signed = rerank(vectors[:10], vectors[10:], lambda a, b: cdist(a, b) - 3)
    np.testing.assert_allclose(signed, rerank(vectors[:10], vectors[10:]), atol=1e-5)


def test_identical_vectors_and_empty_sides():
    same = np.ones((40, 3))
    assert np.isfinite(rerank(same[:5], same[5:])).all()
    assert rerank(same[:0], same).shape == (0, 40)
    assert rerank(same, same[:0]).shape == (40, 0)


@pytest.mark.parametrize(
    ("probes", "settings", "message"),
    [
        (np.ones((2, 4)), {}, r"shape \(2, 4\)"),
        (np.full((2, 3), np.nan), {}, "NaN"),
        (np.ones((2, 3)), {"neighbours": 0}, "count from 1"),
        (np.ones((2, 3)), {"original_weight": 30}, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(probes, settings, message):
    with pytest.raises(ValueError, match=message):
        rerank(probes, np.eye(3), **settings)


def test_thirty_thousand_vectors_fit_in_one_gigabyte():
    vectors, who = crowd(3000, 10, 16, noise=0.1)
    tracemalloc.start()
    try:
        distances = rerank(vectors[:3000], vectors[3000:], build_metric("cosine").compare)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.7e9  # leaves room for the interpreter and its libraries
    assert np.mean(who[3000 + distances.argmin(axis=1)] == who[:3000]) > 0.99
