"""The soft cascade: add up trees over every window, dropping each as soon as it looks hopeless.

One tree runs over all surviving windows before the next does. The loop then has no branch to
mispredict, and the processor overlaps the memory reads of many windows.
"""

import numpy as np
from numba import int64, njit, uint32

from detection.acf.level import Level, offset_of
from detection.acf.model import AcfModel
from detection.search import Search

BATCH = 4096  # windows scanned together, few enough for their cells to stay in cache


def scan(
    model: AcfModel, level: Level, search: Search | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the scores of the windows that pass every tree."""
    trees = model.features, model.thresholds, model.leaves, model.floors
    return _run_cascade(level.channels, level.starts(search), *trees)


@njit(cache=True, nogil=True)
def _run_cascade(
    channels: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    floors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    _, rows, columns = channels.shape
    cells = channels.reshape(-1)
    scores = np.zeros(len(starts), np.float32)
    nodes = uint32(features.shape[1])
    reads = np.empty(nodes, np.uint32)
    path = np.empty(BATCH, np.uint32)
    passed = 0
    for first in range(0, len(starts), BATCH):
        batch, totals = starts[first : first + BATCH], scores[first : first + BATCH]
        alive = len(batch)
        for tree in range(len(features)):
            limits, values, floor = thresholds[tree], leaves[tree], floors[tree]
            for node in range(nodes):
                reads[node] = offset_of(features[tree, node], rows, columns)
            for index in range(alive):
                path[index] = 1 + (cells[batch[index] + reads[0]] >= limits[0])
            while path[0] < nodes:
                for index in range(alive):
                    at = path[index]
                    path[index] = 2 * at + 1 + (cells[batch[index] + reads[at]] >= limits[at])
            kept = uint32(0)
            for index in range(alive):
                total = totals[index] + values[path[index] - nodes]
                batch[kept], totals[kept] = batch[index], total
                kept += uint32(total >= floor)
            alive = int64(kept)
            if alive == 0:
                break
        for index in range(alive):
            starts[passed], scores[passed] = batch[index], totals[index]
            passed += 1
    return starts[:passed], scores[:passed]
