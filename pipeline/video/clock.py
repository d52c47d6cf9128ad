"""Strictly increasing frame times from the timestamps that streams really carry."""

_JUMP = 3  # periods; anything less is jitter, not a clock that was set or has wrapped
_LEAST_STEP = 1e-4


class Clock:
    """Turns timestamps into seconds from the first frame.

    Sound timestamps are followed exactly, gaps included. Frames whose timestamps are missing or
    repeat are spaced by `period`, and after a jump back the clock carries on from where it was.

    >>> clock = Clock(period=1.0)
    >>> [clock.tick(stamp) for stamp in (50, 51, None, 53, 0, 1, 4)]
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 8.0]
    """

    def __init__(self, period: float) -> None:
        self.period = period
        self._time = -period
        self._stamp: float | None = None
        self._offset = 0.0

    def tick(self, stamp: float | None, following: float | None = None) -> float:
        """The time of the next frame. The `following` stamp, if known, exposes a wild one."""
        expected = self._time + self.period
        if stamp is None or stamp == self._stamp or self._is_wild(stamp, following):
            self._time = expected
            return self._time
        if self._stamp is None or stamp < self._stamp - _JUMP * self.period:
            self._offset = expected - stamp
        self._stamp = stamp
        stamped = stamp + self._offset
        # Half steps let the timestamps catch up after guessed times have run ahead of them.
        self._time = stamped if stamped > self._time + _LEAST_STEP else expected - self.period / 2
        return self._time

    def _is_wild(self, stamp: float, following: float | None) -> bool:
        if self._stamp is None or following is None:
            return False
        jump = _JUMP * self.period
        far_ahead = self._stamp < following < stamp - jump
        far_behind = stamp + jump < self._stamp < following
        return far_ahead or far_behind
