"""Fit each window's box to the person in it, by linear regression on the window's cells.

Windows come in one shape, four pixels and 9 % of scale apart; people do not. A correction is
(shift across, shift down, log width, log height), in units of the window's person.
"""

import numpy as np

from detection.acf import window
from detection.acf.channels import COLOURS
from detection.boxes import around, centres

MAX_CORRECTION = np.array([0.3, 0.15, 0.5, 0.25])
# Every other gradient cell: neighbours are smoothed together.
_CELLS = np.arange(window.FEATURES, dtype=np.uint16).reshape(window.SHAPE)
FEATURES = _CELLS[COLOURS:, 1::2, 1::2].flatten()


def corrections(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    shift = (centres(truth) - centres(boxes)) / boxes[..., 2:]
    return np.concatenate([shift, np.log(truth[..., 2:] / boxes[..., 2:])], axis=-1)


def fit_boxes(weights: np.ndarray, values: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Correct the boxes, given the values of `FEATURES` in their windows."""
    # einsum, unlike a BLAS product, adds in one order on any number of threads.
    change = np.einsum("nf,cf->nc", values.astype(np.float32), weights[:, :-1]) + weights[:, -1]
    change = change.clip(-MAX_CORRECTION, MAX_CORRECTION)
    size = boxes[:, 2:]
    return around(centres(boxes) + change[:, :2] * size, size * np.exp(change[:, 2:]))


def learn_weights(windows: np.ndarray, targets: np.ndarray, ridge: float = 300) -> np.ndarray:
    """Ridge regression, (4, features + 1). A NaN target is unknown, as a crop's true width is."""
    weights = np.zeros((targets.shape[1], len(FEATURES) + 1), np.float32)
    for weight, target in zip(weights, targets.T, strict=True):
        known = ~np.isnan(target)
        if known.any():
            values, wanted = windows[:, FEATURES][known].astype(np.float64), target[known]
            mean = values.mean(0)
            values -= mean
            scatter = values.T @ values + ridge * len(values) * np.eye(len(mean))
            weight[:-1] = np.linalg.solve(scatter, values.T @ wanted)
            weight[-1] = wanted.mean() - weight[:-1] @ mean
    return weights
