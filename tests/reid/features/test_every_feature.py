"""What holds for every feature in the registry."""

import copy
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone

from reid.features import FEATURES, build_feature

# Published lengths at widths 48 and 64.
LENGTHS = {
    "elf": (2592, 2592),
    "ldfv": (3264, 3264),
    "gbicov": (216, 216),
    "densecolorsift": (4032, 4032),
    "histlbp": (2580, 2580),
    "lomo": (4044, 4044),
    "whos": (2796, 3410),
    "gog": (6486, 6486),
    "lomo-original": (26960, 26960),
    "gog-fusion": (27622, 27622),
}


@pytest.fixture(scope="module")
def people(person):
    return [person(seed, 60 + 9 * seed, 20 + 5 * seed) for seed in range(20)]


@pytest.fixture(scope="module", params=LENGTHS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def feature(name, people):
    return build_feature(name, n_jobs=1).fit(people[:3])


def assert_sound(feature, vectors):
    assert vectors.dtype == np.float32
    assert np.isfinite(vectors).all()
    assert not feature.non_negative or vectors.min() >= 0
    assert sum(feature.centred_blocks) in (0, vectors.shape[1])


def test_lengths_are_the_published_ones(name, people):
    assert name in FEATURES
    for width, length in zip((48, 64), LENGTHS[name], strict=True):
        assert build_feature(name, width=width).fit_transform(people[:2]).shape == (2, length)


def test_an_empty_batch_keeps_the_length(name, feature):
    assert feature.transform([]).shape == (0, LENGTHS[name][0])


def test_neither_batch_nor_threads_change_a_bit(feature, people):
    alone = np.vstack([feature.transform([image]) for image in people])
    threaded = copy.copy(feature).set_params(n_jobs=3)
    np.testing.assert_array_equal(threaded.transform(people[::-1]), alone[::-1])


def test_threads_do_not_change_a_fit(feature, people):
    refitted = clone(feature).set_params(n_jobs=3).fit(people[:3])
    np.testing.assert_array_equal(refitted.transform(people[5:6]), feature.transform(people[5:6]))


def test_only_features_that_need_a_fit_depend_on_it(feature, people):
    other = clone(feature).fit(people[3:5])
    same = np.array_equal(other.transform(people[5:6]), feature.transform(people[5:6]))
    assert same != feature.needs_fit
    learned = [value for key, value in vars(other).items() if key not in other.get_params()]
    assert all(isinstance(value, np.ndarray) for value in learned)
    assert bool(learned) == feature.needs_fit


def test_flat_and_harsh_images_give_sound_vectors(feature):
    colours = [(0, 0, 0), (255, 255, 255), (128, 128, 128), (255, 0, 0), (0, 0, 1)]
    images = [np.full((side, side, 3), rgb, np.uint8) for rgb in colours for side in (1, 2)]
    y, x = np.mgrid[:128, :48]
    patterns = ((x + y) % 2, x % 2, y // 2 % 2, (x == 20) & (y == 60), y > 63)
    images += [np.dstack([255 * pattern] * 3).astype(np.uint8) for pattern in patterns]
    assert_sound(feature, feature.transform(images))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(image=arrays(np.uint8, st.tuples(st.integers(1, 150), st.integers(1, 70), st.just(3))))
def test_any_image_gives_a_sound_vector(feature, image):
    assert_sound(feature, feature.transform([image]))


@pytest.mark.parametrize(
    ("strips", "overlap", "width"),
    [
        (1, False, 24),
        (1, True, 256),
        (9, False, 37),
        (15, True, 64),
        (25, False, 48),
        (50, True, 25),
    ],
)
def test_any_layout_of_strips_works(name, people, strips, overlap, width):
    feature = build_feature(name, strips=strips, overlap=overlap, width=width)
    vectors = feature.fit(people[:1]).transform(people[1:3])
    assert_sound(feature, vectors)
    assert not np.array_equal(*vectors)


def test_more_strips_give_more_values(name, people):
    few, some, many = (
        build_feature(name, strips=strips, overlap=False).fit_transform(people[:1]).size
        for strips in (6, 9, 15)
    )
    assert few < some < many


def test_memory_layout_does_not_matter_and_input_is_untouched(feature, person):
    image = person(0)
    views = [np.asfortranarray(image), image[::-1].copy()[::-1], image.copy()]
    views[-1].flags.writeable = False
    expected = feature.transform(image[None])
    np.testing.assert_array_equal(feature.transform(views), expected.repeat(3, axis=0))
    np.testing.assert_array_equal(image, person(0))


def test_a_shifted_and_dimmed_view_is_nearest_its_own_person(feature, person):
    gallery = [person(seed) for seed in range(8)]
    probes = [(image[2:, 1:] * 0.95).astype(np.uint8) for image in gallery]
    differences = feature.transform(probes)[:, None] - feature.transform(gallery)
    assert np.linalg.norm(differences, axis=-1).argmin(axis=1).tolist() == list(range(8))


def test_working_memory_does_not_grow_with_the_batch(feature, people):
    def beyond_the_result(count):
        tracemalloc.start()
        result = feature.transform(people[:1] * count).nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result

    assert beyond_the_result(40) < 1.1 * beyond_the_result(4)


def test_listing_is_light_and_whos_needs_no_scikit_learn():
    script = (
        "import sys; from reid.features import FEATURES, build_feature; list(FEATURES);"
        "assert 'numba' not in sys.modules; build_feature('whos');"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
