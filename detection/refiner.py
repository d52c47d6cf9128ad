"""A second look at each of ACF's candidates by a small network, which scores it and fits its box.

It also finds someone again near where they are expected, for a hundredth of the cost of a scan.
"""

import numpy as np

from detection.boxes import around, centres
from detection.halvings import Halvings
from detection.onnx_file import open_onnx

ROWS, COLUMNS, PERSON_ROWS = 64, 32, 48  # of a window
ASPECT = 0.41  # a window's person's width over their height
MAX_CORRECTION = np.array([0.25, 0.3, 0.6, 0.5])
PRIOR = -1.2  # log odds: people are rarer among candidates than among training windows
AT_ONCE = 32  # windows whose activations stay in the processor's cache


class Refiner:
    """`network` is an ONNX model, from uint8 windows (n, ROWS, COLUMNS, 3) to five numbers each.

    They are the log odds of a person, their shift across and down in heights, and the logarithms
    of their width and height over those of the window's person.
    """

    def __init__(self, network: bytes) -> None:
        self.network = network
        self._session = open_onnx(network)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Refiner, (self.network,)  # a session cannot be copied to another process

    def refine(self, image: Halvings, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fitted boxes (n, 4), and the log odds (n,) that each holds a person."""
        middles, heights = centres(boxes), boxes[:, 3:]
        windows = np.empty((len(boxes), ROWS, COLUMNS, 3), np.uint8)
        for row, (x, y, height) in enumerate(np.hstack([middles, heights]).tolist()):
            windows[row] = image.patch(x, y, height / PERSON_ROWS, (COLUMNS, ROWS))
        outputs = np.empty((len(boxes), 5))
        for first in range(0, len(boxes), AT_ONCE):
            some = slice(first, first + AT_ONCE)
            outputs[some] = self._session.run(None, {"windows": windows[some]})[0]
        change = outputs[:, 1:].clip(-MAX_CORRECTION, MAX_CORRECTION)
        sizes = heights * [ASPECT, 1] * np.exp(change[:, 2:])
        return around(middles + change[:, :2] * heights, sizes), outputs[:, 0] + PRIOR
