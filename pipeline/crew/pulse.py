"""How a worker process shows that it does not hang, and why it pauses."""

import os
import time
from contextlib import suppress

BEAT, COMPILING = b"\0", b"\1"
BEAT_EVERY = 1.0  # seconds


class Pulse:
    """The thread that does the work must call `beat`: one of its own would outlast a deadlock."""

    def __init__(self, pipe: int) -> None:
        self._pipe, self._due = pipe, 0.0

    def beat(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + BEAT_EVERY
            self._send(BEAT)

    def compiling(self) -> None:
        self._send(COMPILING)

    def _send(self, sign: bytes) -> None:
        with suppress(BrokenPipeError):
            os.write(self._pipe, sign)
