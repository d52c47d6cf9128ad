"""Ctrl-C and SIGTERM as a request to wind up, so that no transaction is cut in two."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
ECHO_SECONDS = 0.5  # a launcher may pass on a signal that the terminal has sent us too


@contextmanager
def stopping_on_signals(stop: threading.Event | None = None) -> Iterator[threading.Event]:
    """An event that the first signal sets. The next raises KeyboardInterrupt.

    Signals that the program handles itself, or ignores, are left alone.
    """
    stop = stop or threading.Event()
    first_at = math.inf

    def handle(number: int, frame: object) -> None:
        nonlocal first_at
        first_at = min(first_at, time.monotonic())
        if time.monotonic() - first_at > ECHO_SECONDS:
            raise KeyboardInterrupt
        stop.set()

    usual = (signal.SIG_DFL, signal.default_int_handler)
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [one for one in _SIGNALS if on_main_thread and signal.getsignal(one) in usual]
    before = {number: signal.signal(number, handle) for number in taken}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
