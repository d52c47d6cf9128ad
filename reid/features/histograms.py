"""Counting pixel codes in strips, and scaling the counts."""

import numpy as np

from reid.features.compiled import exact_kernel


def nearest_bins(values: np.ndarray, first: float, step: float, bins: int) -> np.ndarray:
    """The uint8 index of the nearest of evenly spaced bin centres; halves go up."""
    flat = np.ascontiguousarray(values, float).ravel()
    return _nearest(flat, float(first), step, bins).reshape(values.shape)


@exact_kernel
def _nearest(values: np.ndarray, first: float, step: float, bins: int) -> np.ndarray:
    codes = np.empty(len(values), np.uint8)
    for index in range(len(values)):
        place = (values[index] - first) * (1 / step) + (0.5 + 1e-9)  # a half may fall just short
        codes[index] = np.int32(min(max(place, 0.0), bins - 1.0))
    return codes


def strip_histograms(
    codes: np.ndarray, rows: np.ndarray, bins: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Count (channels, height, width) uint8 codes in each strip: (strips, channels, bins).

    `rows` holds each strip's first and end row; `weights` is (height, width).
    """
    weights = np.ones(codes.shape[1:]) if weights is None else weights
    if weights.shape != codes.shape[1:] or rows[-1, 1] > len(weights):  # the kernel checks nothing
        raise ValueError(
            f"An image of shape {codes.shape[1:]} does not fit the strips; "
            "call transform, which resizes it."
        )
    return _count(codes, rows, bins, weights)


@exact_kernel
def _count(codes: np.ndarray, rows: np.ndarray, bins: int, weights: np.ndarray) -> np.ndarray:
    channels, _, width = codes.shape
    counts = np.zeros((len(rows), channels, bins))
    for strip in range(len(rows)):
        for y in range(rows[strip, 0], rows[strip, 1]):
            for x in range(width):
                # Channels innermost: neighbours share bins, and would wait on each other's sums.
                for channel in range(channels):
                    counts[strip, channel, codes[channel, y, x]] += weights[y, x]
    return counts


def unit_sum(values: np.ndarray) -> np.ndarray:
    """Scale non-negative values to sum to 1 along the last axis; zeros stay zero."""
    return _divided(values, values.sum(axis=-1, keepdims=True))


def unit_length(values: np.ndarray) -> np.ndarray:
    """Scale to Euclidean length 1 along the last axis; zeros stay zero."""
    return _divided(values, np.sqrt(np.square(values).sum(axis=-1, keepdims=True)))


def clipped_unit_length(values: np.ndarray, ceiling: float) -> np.ndarray:
    """Unit length, with no entry allowed to dominate (Lowe's L2-Hys)."""
    return unit_length(np.minimum(unit_length(values), ceiling))


def signed_root(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(np.abs(values)), values)


def _divided(values: np.ndarray, norms: np.ndarray) -> np.ndarray:
    return values / np.where(norms > 0, norms, 1)
