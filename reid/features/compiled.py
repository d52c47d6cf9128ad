"""The two ways in which this package compiles its loops."""

from numba import njit

# Exact IEEE arithmetic: for loops that put values in bins, where ties must fall the same way.
exact_kernel = njit(cache=True, nogil=True, error_model="numpy")

# May reorder sums and fuse multiplications, which lets reductions use vector instructions.
fast_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
