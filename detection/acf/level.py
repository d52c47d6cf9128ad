"""One level of the pyramid, and the windows in it."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from detection.acf import window
from detection.acf.channels import CELL
from detection.boxes import around
from detection.search import Search

_WINDOW_CENTRE = np.array([window.COLUMNS, window.ROWS]) / 2
_PERSON_CELLS = np.array([window.PERSON_WIDTH, window.PERSON_HEIGHT]) / CELL
_ALL_FEATURES = np.arange(window.FEATURES, dtype=np.uint16)


@dataclass(frozen=True)
class Level:
    """Smoothed channels (10, rows, columns), and where their cells lie in the image.

    A window is named by its start: the index of its first cell in the flattened channels.
    """

    channels: np.ndarray
    cell_size: np.ndarray  # (x, y), in the image's pixels
    origin: np.ndarray
    height: float  # of the people that it is meant for

    def starts(self, search: Search | None = None) -> np.ndarray:
        _, rows, columns = self.channels.shape
        down = np.arange(0, rows - window.ROWS + 1, window.STRIDE, dtype=np.uint32)
        across = np.arange(0, columns - window.COLUMNS + 1, window.STRIDE, dtype=np.uint32)
        starts = down[:, None] * np.uint32(columns) + across
        if search is None:
            return starts.ravel()
        x, y = _WINDOW_CENTRE * self.cell_size + self.origin
        width, height = self.cell_size
        return starts[search.wants(self.height, x + across * width, y + down * height)]

    def boxes(self, starts: np.ndarray) -> np.ndarray:
        """The box of the person that each window would hold."""
        corners = np.column_stack(np.divmod(starts, self.channels.shape[2])[::-1])
        centre = (corners + _WINDOW_CENTRE) * self.cell_size + self.origin
        return around(centre, np.full(centre.shape, _PERSON_CELLS * self.cell_size))

    def read(self, starts: np.ndarray, features: np.ndarray = _ALL_FEATURES) -> np.ndarray:
        """The features' values in each window, (windows, features)."""
        return _gather(self.channels, starts, features)


@njit(cache=True, nogil=True)
def offset_of(feature: int, rows: int, columns: int) -> int:
    """How far from a window's start a feature lies, in a level of that size."""
    line, column = feature // window.COLUMNS, feature % window.COLUMNS
    return (line // window.ROWS * rows + line % window.ROWS) * columns + column


@njit(cache=True, nogil=True)
def _gather(channels: np.ndarray, starts: np.ndarray, features: np.ndarray) -> np.ndarray:
    _, rows, columns = channels.shape
    cells = channels.reshape(-1)
    offsets = np.empty(len(features), np.uint32)
    for index in range(len(features)):
        offsets[index] = offset_of(features[index], rows, columns)
    values = np.empty((len(starts), len(features)), np.uint8)
    for row in range(len(starts)):
        for index in range(len(offsets)):
            values[row, index] = cells[starts[row] + offsets[index]]
    return values
