import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import check_is_fitted

from reid import Matcher
from reid import matcher as matcher_module
from reid.features import Feature
from reid.metrics import Samples, build_metric
from reid.rankers import RANKERS
from reid.scores import score

PEOPLE, CAMERAS = np.arange(60) // 2, np.arange(60) % 2


class TwoBlocks(Feature):
    centred_blocks = (3, 3)

    def describe(self, image):
        return np.r_[image[:64].mean(axis=(0, 1)), image[64:].mean(axis=(0, 1))]


def features(length=12):
    """Two views of thirty people; the second camera adds much noise to the first coordinates."""
    random = np.random.default_rng(0)
    X = random.normal(size=(30, length))[PEOPLE] + 0.1 * random.normal(size=(60, length))
    X[1::2, :3] += 6 * random.normal(size=(30, 3))
    return X


def outfits():
    """Crops of many sizes, in which each person has a colour above and another below."""
    random = np.random.default_rng(0)
    colours = random.integers(30, 225, (30, 2, 1, 3))[PEOPLE]
    halves = [np.tile(look.repeat(20 + at, axis=0), (1, 25, 1)) for at, look in enumerate(colours)]
    return [(crop + random.integers(-9, 9, crop.shape)).astype(np.uint8) for crop in halves]


def rank1(matcher, vectors):
    people = range(len(vectors) // 2)
    return score(matcher.compare(vectors[::2], vectors[1::2]), people, people).rank(1)


def test_the_default_needs_no_training(monkeypatch):
    matcher, crops = Matcher(), outfits()
    vectors = matcher.describe(crops)
    assert not matcher.needs_fit
    assert vectors.dtype == np.float32
    assert rank1(matcher, vectors) > 0.9
    assert matcher.describe([]).shape == (0, vectors.shape[1])

    monkeypatch.setattr(matcher_module, "IMAGES_PER_BATCH", 7)
    matcher.n_jobs = 1
    assert matcher.feature.n_jobs == 1
    np.testing.assert_array_equal(matcher.describe(crops), vectors)


def test_learning_carries_over_to_new_people():
    X = features()
    plain = Matcher(metric="l2")
    learned = Matcher(metric="XQDA").fit_features(X[:40], PEOPLE[:40], CAMERAS[:40])
    assert rank1(plain, plain.embed(X[40:])) <= 0.7
    assert rank1(learned, learned.embed(X[40:])) >= 0.9


def test_images_and_their_features_give_one_matcher():
    crops = outfits()
    X = TwoBlocks().transform(crops)
    from_images = Matcher(TwoBlocks(), "kissme", pca=4).fit(crops, PEOPLE, CAMERAS)
    from_features = Matcher(TwoBlocks(), "kissme", pca=4).fit_features(X, PEOPLE, CAMERAS)
    assert from_images.fingerprint == from_features.fingerprint
    np.testing.assert_array_equal(from_images.describe(crops), from_features.embed(X))


def test_blocks_are_centred_on_the_training_mean_and_scaled_separately():
    X = features(6)
    blocks = (X[40:] - X[:40].mean(axis=0)).reshape(20, 2, 3)
    np.testing.assert_allclose(
        Matcher(TwoBlocks(), "l2").fit_features(X[:40], PEOPLE[:40]).embed(X[40:]),
        (blocks / np.linalg.norm(blocks, axis=2, keepdims=True)).reshape(20, 6),
        atol=1e-5,
    )


@pytest.mark.parametrize(("feature", "length"), [("whos", 12), ("whos", 200), (TwoBlocks(), 6)])
def test_pca_agrees_with_scikit_learn_and_precedes_the_scaling(feature, length):
    X = features(length)
    expected = PCA(5, svd_solver="full").fit(X[:40]).transform(X[40:])
    if feature != "whos":
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    vectors = Matcher(feature, "l2", pca=5).fit_features(X[:40], PEOPLE[:40]).embed(X[40:])
    np.testing.assert_allclose(cdist(vectors, vectors), cdist(expected, expected), atol=1e-4)


def test_pca_keeps_no_more_than_the_data_has():
    X = features(200)
    assert Matcher(pca=100).fit_features(X, PEOPLE).embed(X).shape == (60, 59)


def test_aver_pools_features_before_a_kernel_metric():
    sets = list(np.random.default_rng(1).normal(features()[:, None], 0.5, (60, 4, 12)))
    means = np.mean(sets, axis=1)
    matcher = Matcher(metric="nfst-exp").fit_sets(sets[:40], PEOPLE[:40], CAMERAS[:40])
    embedded = matcher.embed_sets(sets[40:], CAMERAS[40:])
    metric = build_metric("nfst-exp").fit(means[:40], PEOPLE[:40], CAMERAS[:40])
    np.testing.assert_allclose(
        matcher.compare_sets(embedded[::2], embedded[1::2]),
        metric.distances(means[40::2], means[41::2]),
        rtol=1e-4,
    )


@pytest.mark.parametrize("ranker", RANKERS)
def test_every_ranker_matches_tracks_under_a_learned_metric(ranker):
    sets = list(np.random.default_rng(1).normal(features(20)[:, None], 0.1, (60, 14, 20)))
    matcher = Matcher(metric="kissme", ranker=ranker).fit_sets(sets[:50], PEOPLE[:50], CAMERAS[:50])
    embedded = matcher.embed_sets(sets[50:])
    distances = matcher.compare_sets(embedded[::2], embedded[1::2])
    assert distances.argmin(axis=1).tolist() == [0, 1, 2, 3, 4]


def test_shared_work_gives_the_result_of_a_fresh_fit():
    X = features()
    base = Matcher(pca=8).fit_features(X[:40], PEOPLE[:40])
    before = base.fingerprint
    pool = Samples(base.normalise(X))
    shared = base.replace(metric="xqda").fit_metric(pool[:40], PEOPLE[:40]).replace(ranker="rnp")
    fresh = Matcher(metric="xqda", ranker="rnp", pca=8).fit_features(X[:40], PEOPLE[:40])
    ours, theirs = shared.embed(X[40:]), fresh.embed(X[40:])
    np.testing.assert_allclose(cdist(ours, ours), cdist(theirs, theirs), rtol=1e-4)
    assert shared.names == {"feature": "lomo", "metric": "xqda", "ranker": "rnp"}
    assert base.fingerprint == before


def test_parts_passed_in_are_left_as_they_were():
    metric = build_metric("kissme")
    matcher = Matcher(metric=metric).fit_features(features(), PEOPLE)
    assert matcher.replace(feature__strips=3, metric__shrinkage=0.5).metric.shrinkage == 0.5
    assert vars(metric) == vars(build_metric("kissme"))
    assert (matcher.feature.strips, matcher.metric.shrinkage) == (6, 0.1)


@pytest.mark.parametrize(
    "change",
    [{"pca": 5}, {"pca": None}, {"feature__strips": 3}, {"metric__shrinkage": 0.5}],
    ids=str,
)
def test_a_change_forgets_what_it_makes_stale(change):
    matcher = Matcher(metric="kissme", pca=8).fit_features(features(), PEOPLE)
    with pytest.raises(ValueError, match="call fit first"):
        matcher.replace(**change).embed(features())


def test_a_failed_fit_leaves_the_earlier_one():
    matcher = Matcher(metric="kissme", pca=8).fit_features(features(), PEOPLE)
    before = matcher.fingerprint
    with pytest.raises(ValueError, match="at least two people"):
        matcher.fit_features(features() + 1, np.zeros(60))
    assert matcher.fingerprint == before


def test_the_seed_reaches_the_parts_and_survives_a_clone():
    matcher = clone(Matcher(metric="kissme", ranker="srid", random_state=7))
    assert (matcher.metric.random_state, matcher.ranker.random_state) == (7, 7)
    reseeded = matcher.replace(random_state=8)
    assert (reseeded.metric.random_state, reseeded.ranker.random_state) == (8, 8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "nfst-chi2", "pca": 5}, "nfst-chi2 needs non-negative input.*leave PCA out"),
        ({"metric": "nfst-chi2", "feature": "gog"}, "gog is signed"),
        ({"metric": "ranksvm", "ranker": "srid"}, "srid needs points in space"),
        ({"ranker": "best"}, "no ranker 'best'; choose from aver"),
        ({"pca": 0}, "pca=0"),
        ({"feature": TwoBlocks()}, "length 6, not 12"),
    ],
)
def test_impossible_matchers_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Matcher(**settings).fit_features(np.abs(features()), PEOPLE)


def test_importing_the_package_or_the_scores_loads_nothing_heavy():
    code = "import sys, reid.scores; print({'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_grid_search_tunes_a_matcher():
    matcher = Matcher(TwoBlocks())
    with pytest.raises(NotFittedError):
        check_is_fitted(matcher)
    grid = {"metric": ["l2", "xqda"], "pca": [1, None]}
    search = GridSearchCV(matcher, grid, cv=2, scoring=lambda m, X, y: rank1(m, m.describe(X)))
    search.fit(outfits(), PEOPLE, cameras=CAMERAS)
    assert search.best_params_["pca"] is None
    check_is_fitted(search.best_estimator_)


def test_threads_reach_a_feature_that_is_set_with_them():
    assert Matcher().set_params(feature="whos", feature__n_jobs=1).n_jobs == 1


def test_a_shuffled_pandas_column_is_read_by_position():
    class Column(dict):
        iloc = property(lambda self: list(self.values()))

    crops, feature = outfits()[:3], TwoBlocks()
    column = Column(zip([2, 0, 1], crops, strict=True))
    np.testing.assert_array_equal(feature.transform(column), feature.transform(crops))
    np.testing.assert_array_equal(Matcher().describe(column), Matcher().describe(crops))


def test_a_bad_image_is_numbered_in_the_whole_list(monkeypatch):
    monkeypatch.setattr(matcher_module, "IMAGES_PER_BATCH", 2)
    with pytest.raises(ValueError, match="Image 5 is"):
        Matcher().describe([*outfits()[:5], None])


@pytest.mark.parametrize("part", [None, TwoBlocks])
def test_a_part_that_is_no_estimator_is_named(part):
    with pytest.raises(ValueError, match=r"feature=.* is not possible"):
        Matcher(part)
