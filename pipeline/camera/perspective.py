"""How tall people are at each row of a camera's picture, learned from those it has followed."""

import numpy as np

from tracking import TrackedBoxes

REMEMBERED, LEAST_PEOPLE = 60, 5  # tracklets
SHORTEST, TALLEST = 0.6, 1.4  # as multiples of the usual height: children, and loose boxes
DOUBT = 2.5  # standard errors


class Perspective:
    """On a level floor, height is a linear function of the row of the feet.

    Where that is not so, as on stairs or with a camera that moves, the fit is poor and rules out
    little. Only recent people count, so a camera that is turned is learned again.
    """

    def __init__(self) -> None:
        self._seen: dict[int, list[float]] = {}  # feet and height, first and latest
        self._fit: tuple[float, ...] | None = None

    def learn(self, tracked: TrackedBoxes) -> None:
        sure = tracked.confirmed & (tracked.scores >= 0.7)
        for tracklet, box in zip(
            tracked.ids[sure].tolist(), tracked.boxes[sure].tolist(), strict=True
        ):
            now = [box[1] + box[3], box[3]]
            self._seen.setdefault(tracklet, now)[2:] = now
        for oldest in list(self._seen)[:-REMEMBERED]:
            del self._seen[oldest]
        if sure.any() and len(self._seen) >= LEAST_PEOPLE:
            feet, heights = np.reshape(list(self._seen.values()), (-1, 2)).T
            row, height, spread = feet.mean(), heights.mean(), feet.var() + 1
            slope = (feet - row) @ (heights - height) / len(feet) / spread
            error = (heights - height - slope * (feet - row)).std() + 0.05 * height
            self._fit = row, height, slope, spread, error / np.sqrt(len(self._seen))

    def allows(self, height: float, feet: np.ndarray) -> np.ndarray:
        """Whether someone so tall could stand on each of these rows."""
        if self._fit is None:
            return np.ones(len(feet), bool)
        row, usual, slope, spread, error = self._fit
        expected = usual + slope * (feet - row)
        doubt = DOUBT * error * np.sqrt(1 + (feet - row) ** 2 / spread)
        return (SHORTEST * (expected - doubt) <= height) & (height <= TALLEST * (expected + doubt))
