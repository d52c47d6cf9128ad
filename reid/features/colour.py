"""Colour spaces. Each function takes a (height, width, 3) RGB uint8 image and returns planes."""

import numpy as np

from reid.features.compiled import exact_kernel

_LEVELS = np.arange(256) / 255
_SRGB_DECODED = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_XYZ_D50 = np.array(
    [
        [0.4360747, 0.3850649, 0.1430804],
        [0.2225045, 0.7168786, 0.0606169],
        [0.0139322, 0.0971045, 0.7141733],
    ]
)
_XYZ_D65 = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)

# Interpolating Lab's cube root from a table is ten times faster and errs by under 0.001 in Lab.
_ROOT_STEPS = 8192
_RATIOS = np.arange(_ROOT_STEPS + 2) / _ROOT_STEPS
_LAB_ROOT = np.where(_RATIOS > (6 / 29) ** 3, np.cbrt(_RATIOS), _RATIOS * 841 / 108 + 4 / 29)


def rgb(image: np.ndarray) -> np.ndarray:
    """R, G and B in [0, 1], shape (3, height, width)."""
    return np.ascontiguousarray(image.transpose(2, 0, 1)) / 255


def grey(image: np.ndarray) -> np.ndarray:
    """Brightness in [0, 255], not rounded, shape (height, width)."""
    return _mix(image, 0.2989, 0.5870, 0.1140, 0.0)


def luma(image: np.ndarray) -> np.ndarray:
    """The Y of YCbCr, in [16, 235]."""
    return _mix(image, 65.481 / 255, 128.553 / 255, 24.966 / 255, 16.0)


def blue_chroma(image: np.ndarray) -> np.ndarray:
    """The Cb of YCbCr, in [16, 240]."""
    return _mix(image, -37.797 / 255, -74.203 / 255, 112 / 255, 128.0)


def red_chroma(image: np.ndarray) -> np.ndarray:
    """The Cr of YCbCr, in [16, 240]."""
    return _mix(image, 112 / 255, -93.786 / 255, -18.214 / 255, 128.0)


def lab(image: np.ndarray) -> np.ndarray:
    """CIE Lab of sRGB under D50, shape (3, height, width)."""
    return _lab(image, _SRGB_DECODED, _XYZ_D50, _LAB_ROOT)


def linear_lab(image: np.ndarray) -> np.ndarray:
    """Lab under D65 of the values as they are, without gamma decoding."""
    return _lab(image, _LEVELS, _XYZ_D65, _LAB_ROOT)


@exact_kernel
def hsv(image: np.ndarray) -> np.ndarray:
    """Hexcone H, S and V in [0, 1], shape (3, height, width); grey has hue 0."""
    height, width, _ = image.shape
    planes = np.empty((3, height, width))
    for y in range(height):
        for x in range(width):
            red, green, blue = float(image[y, x, 0]), float(image[y, x, 1]), float(image[y, x, 2])
            value = max(red, green, blue)
            chroma = value - min(red, green, blue)
            if value == red:
                turn = green - blue + (6 * chroma if green < blue else 0.0)
            elif value == green:
                turn = blue - red + 2 * chroma
            else:
                turn = red - green + 4 * chroma
            # One division of whole numbers, so a hue on a bin's edge lands on it exactly.
            planes[0, y, x] = turn / max(6 * chroma, 1.0)
            planes[1, y, x] = chroma / max(value, 1.0)
            planes[2, y, x] = value / 255
    return planes


@exact_kernel
def _mix(image: np.ndarray, red: float, green: float, blue: float, offset: float) -> np.ndarray:
    height, width, _ = image.shape
    plane = np.empty((height, width))
    for y in range(height):
        for x in range(width):
            pixel = image[y, x]
            plane[y, x] = red * pixel[0] + green * pixel[1] + blue * pixel[2] + offset
    return plane


@exact_kernel
def _lab(
    image: np.ndarray, decoded: np.ndarray, to_xyz: np.ndarray, root: np.ndarray
) -> np.ndarray:
    height, width, _ = image.shape
    planes = np.empty((3, height, width))
    for axis in range(3):
        white = to_xyz[axis, 0] + to_xyz[axis, 1] + to_xyz[axis, 2]
        of_red, of_blue = to_xyz[axis, 0] / white, to_xyz[axis, 2] / white
        for y in range(height):
            for x in range(width):
                # Measured from green, so that a grey pixel has a = b = 0 exactly.
                green = decoded[image[y, x, 1]]
                red, blue = decoded[image[y, x, 0]] - green, decoded[image[y, x, 2]] - green
                place = (green + of_red * red + of_blue * blue) * _ROOT_STEPS
                step = int(place)
                planes[axis, y, x] = root[step] + (place - step) * (root[step + 1] - root[step])
    for y in range(height):
        for x in range(width):
            root_x, root_y, root_z = planes[0, y, x], planes[1, y, x], planes[2, y, x]
            planes[0, y, x] = 116 * root_y - 16
            planes[1, y, x] = 500 * (root_x - root_y)
            planes[2, y, x] = 200 * (root_y - root_z)
    return planes
