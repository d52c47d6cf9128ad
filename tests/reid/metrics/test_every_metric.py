"""What must hold for every registered metric."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from reid.metrics import METRICS, Samples, build_metric, chi2, pairwise, samples
from reid.metrics.chi2 import chi2_distances

NAMES = list(METRICS)
LEARNERS = [name for name in NAMES if build_metric(name).needs_fit]
SIGNED = {"xqda", "ranksvm", "svmml"}  # their quadratic or linear forms may be negative


def two_views(people=30, length=80, seed=0):
    """Positive vectors whose first four coordinates are loud noise; the rest tell who it is."""
    random = np.random.default_rng(seed)
    y, cameras = np.tile(np.arange(people), 2), np.repeat([0, 1], people)
    traits = random.random((people, 10))[:, np.arange(length) % 10]
    X = 0.3 * traits[y] + 0.05 * random.random((len(y), length))
    X[:, :4] = random.random((len(y), 4)) * 1.5
    return X, y, cameras


def rank1(metric, X, cameras):
    half = len(X) // 2
    distances = metric.distances(X[:half], X[half:], cameras[:half], cameras[half:])
    return np.mean(distances.argmin(axis=1) == np.arange(half))


def test_the_registry_holds_the_36_variants_of_the_paper_and_two_more():
    assert len(NAMES) == 38
    assert len({type(build_metric(name)) for name in NAMES}) == 20
    assert sum(build_metric(name).needs_non_negative for name in NAMES) == 12
    assert sum(not build_metric(name).closed_form for name in NAMES) == 14


@pytest.mark.parametrize("name", LEARNERS)
def test_learning_beats_l2_on_people_not_seen(name):
    X, _, cameras = two_views(100, 80, seed=1)
    metric = build_metric(name).fit(*two_views(70, 80))
    assert rank1(metric, X, cameras) > rank1(build_metric("l2"), X, cameras) + 0.15


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(name):
    return build_metric(name).fit(*two_views())


@pytest.fixture
def unseen():
    return two_views(6, seed=2)[0]


def test_distances_are_symmetric_and_zero_to_oneself(name, fitted, unseen):
    distances = fitted.distances(unseen, unseen)
    noise = 1e-5 * np.abs(distances).max()
    np.testing.assert_allclose(distances, distances.T, atol=noise)
    if name != "svmml":
        np.testing.assert_allclose(distances.diagonal(), 0, atol=noise)
    if name not in SIGNED:
        assert distances.min() >= 0


def test_a_distance_does_not_depend_on_the_rest_of_the_batch(fitted, unseen):
    whole = fitted.distances(unseen[:5], unseen[5:])
    alone = fitted.distances(unseen[3:4], unseen[7:9])
    np.testing.assert_allclose(alone, whole[3:4, 2:4], atol=1e-5 * np.abs(whole).max())


def test_stored_float32_vectors_give_the_same_distances(fitted, unseen):
    vectors = fitted.transform(unseen).astype(np.float32)
    stored, exact = (
        fitted.compare(vectors[:5], vectors[5:]),
        fitted.distances(unseen[:5], unseen[5:]),
    )
    assert stored.dtype == np.float32
    np.testing.assert_allclose(stored, exact, atol=1e-4 * np.abs(exact).max())


def test_no_vectors_give_no_distances(fitted, unseen):
    assert fitted.distances(unseen[:0], unseen).shape == (0, 12)
    assert fitted.distances(unseen, unseen[:0]).shape == (12, 0)


def test_settings_and_plain_learned_state_are_the_whole_metric(fitted, unseen):
    copy = clone(fitted)
    for key, value in vars(fitted).items():
        if key.endswith("_"):
            assert np.asarray(value).dtype.kind in "biufU", key
            setattr(copy, key, value)
    np.testing.assert_array_equal(copy.transform(unseen), fitted.transform(unseen))


def test_fitting_again_gives_the_same_and_leaves_the_input_alone(name, fitted, unseen):
    X, y, cameras = two_views()
    X.flags.writeable = False
    again = build_metric(name).fit(*two_views(8, 20)).fit(X, y, cameras)
    np.testing.assert_array_equal(again.distances(unseen, unseen), fitted.distances(unseen, unseen))


def test_labels_may_be_text(name, fitted, unseen):
    X, y, cameras = two_views()
    names, places = [f"person {i:02}" for i in y], np.array(["door", "gate"])[cameras]
    np.testing.assert_array_equal(
        build_metric(name).fit(X, names, places).distances(unseen, unseen, places[24:36]),
        fitted.distances(unseen, unseen, cameras[24:36]),
    )


@pytest.mark.parametrize("largest_pool", [0, 4096])
def test_a_pool_gives_the_result_of_plain_arrays(name, fitted, unseen, largest_pool, monkeypatch):
    monkeypatch.setattr(samples, "LARGEST_SHARED_POOL", largest_pool)
    X, y, cameras = two_views()
    pool = Samples(np.vstack([unseen, X])[::-1])
    train, test = pool[59::-1], pool[:59:-1]
    shared = build_metric(name).fit(train, y, cameras).distances(test[:5], test[5:])
    plain = fitted.distances(unseen[:5], unseen[5:])
    # Descent amplifies the last bits in which the two Gram matrices differ.
    tolerance = 1e-6 if fitted.closed_form else 0.05
    np.testing.assert_allclose(shared, plain, atol=tolerance * np.abs(plain).max())


def test_a_pool_computes_each_pairwise_matrix_once(monkeypatch):
    calls = []
    monkeypatch.setattr(
        chi2, "chi2_distances", lambda A, B: calls.append(1) or chi2_distances(A, B)
    )
    X, y, cameras = two_views()
    pool = Samples(X)
    for train in (y < 15, y >= 15):
        for learner in ("nfst-chi2", "kcca-chi2-rbf"):
            build_metric(learner).fit(pool[train], y[train], cameras[train]).transform(pool[~train])
    assert len(calls) == 1


def test_small_blocks_give_the_same_distances(fitted, unseen, monkeypatch):
    whole = fitted.distances(unseen[:5], unseen[5:])
    monkeypatch.setattr(pairwise.blocks, "__defaults__", (200,))
    pieces = fitted.distances(unseen[:5], unseen[5:])
    np.testing.assert_allclose(pieces, whole, atol=1e-5 * np.abs(whole).max())


@pytest.mark.parametrize("name", ["fda", "kissme", "itml", "lmnn", "prdc", "svmml", "kcca-linear"])
def test_the_unit_of_the_feature_does_not_matter(name, unseen):
    X, y, cameras = two_views()
    large, small = (
        build_metric(name).fit(unit * X, y, cameras).distances(unit * unseen, unit * unseen)
        for unit in (64, 1 / 64)
    )
    np.testing.assert_allclose(small / small.max(), large / large.max(), atol=1e-4)


def test_itml_learns_from_a_single_sweep_over_many_pairs():
    X, y, cameras = two_views(1000, 14)
    X += np.random.default_rng(1).random(X.shape) * 0.1
    unseen, _, views = two_views(100, 14, seed=1)
    metric = build_metric("itml", max_updates=1).fit(X, y, cameras)
    assert rank1(metric, unseen, views) > rank1(build_metric("l2"), unseen, views) + 0.15


def awkward_training_sets():
    random = np.random.default_rng(0)
    X, y, cameras = random.random((20, 100)), np.arange(20) // 2, np.arange(20) % 2
    X[:, :10], X[:, 10:20], X[:, 20:40] = 0, 3, X[:, 40:60]
    yield "constant and duplicate columns", X, y, cameras
    yield "identical pairs", X[2 * y], y, cameras
    yield "one vector under several names", X[np.arange(20) % 4 * (y > 5)], y, cameras
    yield "zero vectors", X * (y > 0)[:, None], y, cameras
    yield "one dimension", X[:, -1:], y, cameras
    yield "two people", X[:4], y[:4], cameras[:4]
    yield "people seen once", X, np.r_[y[:8], 10:22], cameras
    yield "no cameras", X, y // 2, None
    yield "one camera", X, y, np.zeros(20)
    yield "many cameras", X, y // 2, np.arange(20) % 7
    yield "pixel counts", (X * 1e4).astype(np.int32), y, cameras
    yield "tiny values", (X * 1e-5).astype(np.float32), y, cameras
    yield "a large offset", X + 1e3, y, cameras


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", list(awkward_training_sets()), ids=lambda case: case[0])
def test_awkward_training_data_gives_finite_distances(name, case):
    _, X, y, cameras = case
    both = np.vstack([X, X[:3, ::-1]])
    assert np.isfinite(build_metric(name).fit(X, y, cameras).distances(both, both)).all()


def test_wide_data_makes_no_square_matrix(name):
    X = np.random.default_rng(0).random((200, 27_000), np.float32)
    y, cameras = np.arange(200) // 2, np.arange(200) % 2
    metric = build_metric(name)
    if "max_iter" in metric.get_params():
        metric.set_params(max_iter=3)
    tracemalloc.start()
    try:
        distances = metric.fit(X, y, cameras).distances(X[:3], X[3:9])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert np.isfinite(distances).all()
    assert peak < 8 * X.nbytes  # a square float32 matrix would be 135 times X


@pytest.mark.parametrize("name", LEARNERS)
def test_bad_input_is_named(name):
    X, y, cameras = two_views(6, 10)
    metric = build_metric(name)
    with pytest.raises(ValueError, match="call fit first"):
        metric.transform(X)
    with pytest.raises(ValueError, match="people of shape"):
        metric.fit(X, y[1:])
    with pytest.raises(ValueError, match="cameras of shape"):
        metric.fit(X, y, cameras[1:])
    with pytest.raises(ValueError, match="12 vectors of 12 people"):
        metric.fit(X, np.arange(12))
    with pytest.raises(ValueError, match="12 vectors of 1 people"):
        metric.fit(X, np.zeros(12))
    with pytest.raises(ValueError, match="Vector 0 holds NaN"):
        metric.fit(X * np.nan, y)
    with pytest.raises(ValueError, match="are the same"):
        metric.fit(np.full_like(X, 0.3), y)
    metric.fit(X, y, cameras)
    with pytest.raises(ValueError, match="length 10, not 9"):
        metric.transform(X[:, 1:])
    with pytest.raises(ValueError, match=r"x\[None\]"):
        metric.transform(X[0])
    if metric.needs_non_negative:
        with pytest.raises(ValueError, match="without negative values"):
            metric.transform(-X)
        with pytest.raises(ValueError, match="without negative values"):
            metric.fit(-X, y)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("xqdb", {}, "no metric 'xqdb'; choose from l2"),
        ("nfst-exp", {"kernel": "gauss"}, "no kernel 'gauss'"),
        ("fda", {"n_components": 0}, "n_components is 0"),
        ("kissme", {"shrinkage": 2}, "shrinkage is 2"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(ValueError, match=message):
        build_metric(name, **settings).fit(*two_views(6, 10))


def test_the_fixed_metrics_load_nothing_heavy():
    program = (
        "import sys; from reid.metrics import *; build_metric('l2'); build_metric('cosine');"
        "print({'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_metric_can_end_a_scikit_learn_pipeline(name, fitted, unseen):
    X, y, cameras = two_views()
    pipeline = make_pipeline(build_metric(name))
    if name in LEARNERS:
        with pytest.raises(NotFittedError):
            check_is_fitted(pipeline)
    pipeline.fit(X, y, **{f"{pipeline.steps[0][0]}__cameras": cameras})
    np.testing.assert_allclose(pipeline.transform(unseen), fitted.transform(unseen))


def test_changing_the_training_array_afterwards_changes_nothing(name, fitted, unseen):
    X, y, cameras = two_views()
    metric = build_metric(name).fit(X, y, cameras)
    X[:] = 0
    np.testing.assert_allclose(metric.transform(unseen), fitted.transform(unseen))


def test_a_pickle_for_joblib_leaves_the_pool_behind(unseen):
    X, y, _ = two_views(300)
    rows = np.flatnonzero(y < 10)
    metric = build_metric("nfst-exp").fit(Samples(X)[rows], y[rows])
    pickled = pickle.dumps(metric)
    assert len(pickled) < 2 * X[rows].nbytes
    np.testing.assert_allclose(pickle.loads(pickled).transform(unseen), metric.transform(unseen))


def test_vectors_that_it_did_not_embed_are_not_compared(name, fitted, unseen):
    longer = np.tile(fitted.transform(unseen), 2)
    if name in LEARNERS:
        with pytest.raises(ValueError, match=f"not {longer.shape[1]}; pass features through"):
            fitted.compare(longer, longer)
    else:
        assert fitted.compare(longer, longer).shape == (12, 12)


def test_a_vector_of_nan_spoils_only_its_own_distances(fitted, unseen):
    vectors = fitted.transform(unseen)
    expected = fitted.compare(vectors[1:6], vectors[6:])
    vectors[0] = np.nan
    found = fitted.compare(vectors[:6], vectors[6:])[1:]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


def test_centred_and_zero_vectors_have_finite_distances(fitted, unseen):
    vectors = fitted.transform(unseen)
    centred = np.vstack([0 * vectors[:2], vectors - vectors.mean(axis=0)])
    assert np.isfinite(fitted.compare(centred, centred)).all()


@pytest.mark.parametrize(("fitted_as", "given_as"), [(int, float), (float, int), (float, str)])
def test_kcca_knows_a_camera_in_any_type(unseen, fitted_as, given_as):
    X, y, cameras = two_views()
    views = np.arange(len(unseen)) % 2
    expected = build_metric("kcca-exp").fit(X, y, cameras).transform(unseen, views)
    metric = build_metric("kcca-exp").fit(X, y, cameras.astype(fitted_as))
    np.testing.assert_allclose(metric.transform(unseen, views.astype(given_as)), expected)
