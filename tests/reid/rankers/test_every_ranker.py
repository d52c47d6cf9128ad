import numpy as np
import pytest
from sklearn.base import clone

from reid.rankers import RANKERS, build_ranker, clust


@pytest.fixture(params=list(RANKERS))
def ranker(request):
    return build_ranker(request.param)


def two_views(length=30):
    """Probe and gallery sets of uneven sizes, some long enough to be clustered."""
    random = np.random.default_rng(0)
    looks = random.normal(size=(8, length))
    return [
        [random.normal(looks[person], 0.15, (size, length)) for person, size in enumerate(sizes)]
        for sizes in ([1, 2, 25, 4, 10, 11, 3, 7], [5, 1, 3, 30, 10, 2, 12, 6])
    ]


@pytest.mark.parametrize("length", [12, 400])
def test_finds_each_person(ranker, length):
    distances = ranker.distances(*two_views(length))
    assert distances.argmin(axis=1).tolist() == list(range(8))
    assert (distances >= 0).all()


def test_follows_the_order_of_the_gallery(ranker):
    probes, gallery = two_views()
    order = [3, 0, 7, 5, 1, 2, 6, 4]
    np.testing.assert_allclose(
        ranker.distances(probes, [gallery[at] for at in order]),
        ranker.distances(probes, gallery)[:, order],
        atol=1e-6,
    )


def test_a_probe_depends_on_neither_the_others_nor_the_blocks(ranker, monkeypatch):
    probes, gallery = two_views()
    together = ranker.distances(probes, gallery)
    np.testing.assert_allclose(ranker.distances(probes[2:3], gallery), together[2:3], atol=1e-6)
    monkeypatch.setattr(clust, "BLOCK_VALUES", 1)
    np.testing.assert_allclose(ranker.distances(probes, gallery), together, atol=1e-6)


def test_pooling_first_changes_nothing(ranker):
    probes, gallery = two_views()
    pooled = [[ranker.pool(vectors) for vectors in side] for side in (probes, gallery)]
    np.testing.assert_array_equal(ranker.distances(*pooled), ranker.distances(probes, gallery))


def test_leaves_its_input_alone_and_clones(ranker):
    probes, gallery = two_views()
    for vectors in probes + gallery:
        vectors.flags.writeable = False
    np.testing.assert_array_equal(
        clone(ranker).distances(probes, gallery), ranker.distances(probes, gallery)
    )


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_degenerate_sets_give_finite_distances(ranker, scale):
    sets = [np.zeros((3, 4)), np.full((15, 4), 0.1), np.ones((1, 4)), np.eye(4), np.eye(4)]
    sets = [(scale * vectors).astype(np.float32) for vectors in sets]
    assert np.isfinite(ranker.distances(sets, sets)).all()
    for alone in sets:
        assert np.isfinite(ranker.distances([alone], [alone])).all()
    wide = [np.tile(vectors, 20) for vectors in sets]
    assert np.isfinite(ranker.distances(wide, wide)).all()


def test_an_empty_side_keeps_the_shape(ranker):
    probes, gallery = two_views()
    assert ranker.distances([], gallery).shape == (0, 8)
    assert ranker.distances(probes, []).shape == (8, 0)


@pytest.mark.parametrize(
    ("probe", "message"),
    [
        (np.ones((0, 3)), "at least one vector"),
        (np.ones(3), r"shape \(3,\)"),
        (np.ones((2, 4)), "length 4 and 3"),
        (np.full((2, 3), np.nan), "NaN"),
    ],
)
def test_bad_sets_are_named(ranker, probe, message):
    with pytest.raises(ValueError, match=message):
        ranker.distances([probe], [np.ones((2, 3))])


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("ahisd", "variance"),
        ("rnp", "regularisation"),
        ("srid", "iterations"),
        ("isr", "sparsity"),
        ("rnp", "clusters"),
    ],
)
def test_impossible_settings_are_named(name, setting):
    with pytest.raises(ValueError, match=f"{setting}.*got 0"):
        build_ranker(name, **{setting: 0}).distances(*two_views())
