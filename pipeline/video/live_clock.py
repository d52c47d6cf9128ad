"""Times for a live camera's frames: as even as its timestamps, as true as this machine's clock."""

_LEAST_STEP = 0.001
_LONGEST_TRUSTED_STEP = 1.0  # seconds; a longer one must be borne out by the wait for the frame
_STEERING_SECONDS = 10.0
_SLOWEST, _FASTEST = 0.1, 10.0


class LiveClock:
    """Turns timestamps and arrival times into strictly increasing seconds from the first frame.

    Frames are spaced as their timestamps say, since the network delivers them unevenly. The pace is
    steered towards the arrival times, or a camera's clock would be minutes out after some weeks.
    Where timestamps are missing, stand still, restart or leap, the arrival times take over.

    >>> clock = LiveClock()
    >>> stamps, arrivals = [50, 51, 9000, 53, 0, 1], [7, 8, 9, 10, 11, 12]
    >>> [clock.tick(*frame) for frame in zip(stamps, arrivals)]
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]
    """

    def __init__(self) -> None:
        self._first_arrival: float | None = None
        self._stamp: float | None = None
        self._elapsed = self._time = 0.0

    def tick(self, stamp: float | None, arrival: float) -> float:
        previous, self._stamp = self._stamp, stamp
        if self._first_arrival is None:
            self._first_arrival = arrival
            return self._time
        elapsed = arrival - self._first_arrival
        waited, self._elapsed = elapsed - self._elapsed, elapsed
        step = 0 if stamp is None or previous is None else stamp - previous
        if not 0 < step <= _LONGEST_TRUSTED_STEP + max(elapsed - self._time, 0):
            step = waited
        behind = elapsed - (self._time + step)
        pace = min(max(1 + behind / max(_STEERING_SECONDS, step), _SLOWEST), _FASTEST)
        self._time += max(step * pace, _LEAST_STEP)
        return self._time
