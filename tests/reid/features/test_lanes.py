from math import copysign, log, sqrt

import numpy as np
from numba import njit

from reid.features.lanes import CACHE_LINE, LANES, aligned_zeros, in_lanes, splat, total


def test_lanes_compute_what_numpy_does():
    @njit
    def compute(array):
        table = in_lanes(array)
        x, y = table[0, 0], table[1, 3]
        x *= 2
        table[2, 0] = copysign(sqrt(x) + log(x) / 3, y) - max(y, 0.25) + (1 - y) * splat(4)
        return total(y)

    array = np.random.default_rng(0).normal(size=(3, LANES + 3)).astype(np.float32)
    array[0] = abs(array[0])
    x, y, untouched = 2 * array[0, :LANES], array[1, 3:], array[2, LANES:].copy()
    np.testing.assert_allclose(compute(array), y.sum(), atol=1e-5)
    expected = np.copysign(np.sqrt(x) + np.log(x) / 3, y) - np.maximum(y, 0.25) + (1 - y) * 4
    np.testing.assert_allclose(array[2, :LANES], expected, atol=1e-5)
    np.testing.assert_array_equal(array[2, LANES:], untouched)


def test_aligned_arrays_start_on_a_cache_line():
    for array in [aligned_zeros(rows, 3) for rows in range(1, 9)]:
        assert array.ctypes.data % CACHE_LINE == 0
        assert array.shape[1:] == (3, LANES)
        assert not array.any()
