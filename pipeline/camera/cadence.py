"""Doing something a few times a second, by the stream's clock."""

import math

# Containers round timestamps, so a frame that is due may seem a moment early.
TOLERANCE = 0.005


class Cadence:
    def __init__(self, per_second: float) -> None:
        self._period = 1 / per_second
        self._next = -math.inf

    def is_due(self, time: float) -> bool:
        """Whether to act on the frame at this time. Asking counts as acting."""
        time = round(time, 3)
        if time < self._next - TOLERANCE:
            return False
        behind = time >= self._next + self._period - TOLERANCE
        self._next = (time if behind else self._next) + self._period
        return True
