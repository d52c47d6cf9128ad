import numpy as np
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline

from reid.features import Feature, build_feature

IMAGE = np.zeros((4, 4, 3), np.uint8)


class Pixels(Feature):
    def describe(self, image):
        return image[..., 0].ravel()


class Rows(Feature):
    def describe(self, image):
        return np.concatenate([self._strip_rows(spread) for spread in (False, True)], axis=None)


def strip_rows(**settings):
    return Rows(**settings).transform([IMAGE]).reshape(2, -1, 2)


def test_six_strips_lie_where_the_benchmark_puts_them():
    packed, spread = strip_rows()
    assert packed[:, 0].tolist() == [0, 21, 42, 63, 84, 105]
    assert spread[:, 0].tolist() == [0, 21, 42, 64, 85, 106]
    assert (np.diff([packed, spread]) == 21).all()


def test_seven_overlapping_strips_are_32_rows_at_a_step_of_16():
    for rows in strip_rows(strips=7, overlap=True):
        assert rows.tolist() == [[top, top + 32] for top in range(0, 97, 16)]


def test_shrinking_averages_fine_detail():
    stripes = np.zeros((384, 144, 3), np.uint8)
    stripes[:, ::2] = 200
    resized = Pixels().transform([stripes]).reshape(128, 48)
    np.testing.assert_allclose(resized[:, 2:-2], 100, atol=2)


@pytest.mark.parametrize(
    "bad", [IMAGE / 255, IMAGE[..., 0], IMAGE[:0], np.zeros((4, 4, 4), np.uint8), "a.jpg", None]
)
@pytest.mark.parametrize("place", [0, 17])
def test_a_bad_image_is_named(bad, place):
    with pytest.raises(ValueError, match=f"Image {place} is .* RGB uint8"):
        Pixels(n_jobs=2).transform([IMAGE] * place + [bad] + [IMAGE] * 9)


def test_one_image_is_not_mistaken_for_a_batch():
    with pytest.raises(ValueError, match="give a sequence"):
        Pixels().transform(IMAGE)


@pytest.mark.parametrize(
    ("setting", "value"),
    [("strips", 0), ("strips", 26), ("strips", 6.0), ("width", 8), ("n_jobs", 0), ("scales", 0)],
)
def test_an_impossible_setting_is_quoted(setting, value):
    with pytest.raises(ValueError, match=f"{setting}={value} is not possible"):
        build_feature("lomo", **{setting: value}).transform([IMAGE])


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'hog'.*gog-fusion"):
        build_feature("hog")


def test_a_feature_is_a_scikit_learn_transformer():
    assert make_pipeline(Pixels()).fit([IMAGE]).transform([IMAGE] * 2).shape == (2, 128 * 48)


def test_describing_an_image_that_was_not_resized_is_refused():
    with pytest.raises(ValueError, match="call transform"):
        build_feature("whos").describe(IMAGE)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "HSV", "YCbCr"])
def test_a_pillow_image_is_described_by_its_colours(mode):
    image = Image.new("RGB", (4, 4), (153, 153, 153)).convert(mode)
    np.testing.assert_allclose(Pixels().transform([image]), 153, atol=1)


def test_a_16_bit_pillow_image_is_not_clipped():
    with pytest.raises(ValueError, match="Image 0 is uint16"):
        Pixels().transform([Image.new("I;16", (4, 4), 4000)])
