"""Images, and textbook colour conversions for the reference computations."""

import colorsys

import numpy as np
import pytest
from scipy import ndimage


def draw_person(seed, height=128, width=48):
    """Two garments on a background, with smooth shading, grain and one perfectly flat patch."""
    generator = np.random.default_rng(seed)
    image = np.empty((height, width, 3))
    image[:] = generator.uniform(20, 235, 3)
    body = slice(width // 4, width - width // 4)
    image[height // 8 : height // 2, body] = generator.uniform(0, 255, 3)
    image[height // 2 :, body] = generator.uniform(0, 255, 3)
    image += ndimage.gaussian_filter(generator.normal(0, 200, image.shape), (3, 3, 0))
    image += generator.normal(0, 6, image.shape)
    image[height // 4 : height // 4 + 9, :9] = (90, 120, 200)
    return image.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def person():
    return draw_person


@pytest.fixture(scope="session")
def plain():
    return PlainColour


class PlainColour:
    """Each conversion returns (height, width) or (height, width, 3)."""

    @staticmethod
    def grey(image):
        return image @ [0.2989, 0.5870, 0.1140] / 255

    @staticmethod
    def hsv(image):
        rows = (image / 255).tolist()
        return np.array([[colorsys.rgb_to_hsv(*pixel) for pixel in row] for row in rows])

    @staticmethod
    def ycbcr(image):
        mix = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
        return image / 255 @ np.transpose(mix) + [16, 128, 128]

    @staticmethod
    def lab(image, gamma=True):
        values = image / 255
        if gamma:
            values = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
            x = values @ [0.4360747, 0.3850649, 0.1430804] / 0.96422
            y = values @ [0.2225045, 0.7168786, 0.0606169]
            z = values @ [0.0139322, 0.0971045, 0.7141733] / 0.82521
        else:
            x = values @ [0.412453, 0.357580, 0.180423] / 0.950456
            y = values @ [0.212671, 0.715160, 0.072169]
            z = values @ [0.019334, 0.119193, 0.950227] / 1.088754
        x, y, z = (
            np.where(t > 216 / 24389, t ** (1 / 3), t * 841 / 108 + 4 / 29) for t in (x, y, z)
        )
        return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
