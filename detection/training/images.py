"""What training learns from."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


def _no_boxes() -> np.ndarray:
    return np.empty((0, 4))


@dataclass(frozen=True)
class TrainingImage:
    """An image, loaded when needed, and the boxes (left, top, width, height) known in it.

    `ignored` marks what is neither a good example nor background: crowds, hidden people. A crop
    shows one person whose width is unknown, and perhaps others who have no box.
    """

    load: Callable[[], np.ndarray]
    people: np.ndarray = field(default_factory=_no_boxes)
    ignored: np.ndarray = field(default_factory=_no_boxes)
    is_crop: bool = False
