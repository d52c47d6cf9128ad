"""Geometry of boxes, each a row of (left, top, width, height) in pixels."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def around(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Boxes from their centres (..., 2) and their widths and heights (..., 2)."""
    return np.concatenate([centre - size / 2, size], axis=-1)


def areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] * boxes[..., 3]


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Shared area of every pair: (n, 4) and (m, 4) give (n, m)."""
    a, b = first[:, None], second[None]
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of every pair, (n, m)."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def covered(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The share of each of the first boxes that each of the second covers, (n, m)."""
    return intersections(first, second) / np.maximum(areas(first)[:, None], 1e-9)


def share_in_frame(boxes: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    return covered(boxes, np.array([[0, 0, *frame_size]]))[:, 0]


def crop(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A view of the pixels that the box touches; empty if it lies outside the image."""
    left, top = np.maximum(np.floor(box[:2]), 0).astype(int)
    right, bottom = np.maximum(np.ceil(box[:2] + box[2:]), 0).astype(int)
    return image[top:bottom, left:right]
