"""Ctrl-C and SIGTERM as a request to wind up, so that no transaction is cut in two."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stopping_on_signals(stop: threading.Event | None = None) -> Iterator[threading.Event]:
    """An event that the first signal sets. The next raises KeyboardInterrupt.

    Signals that the program handles itself, or ignores, are left alone.
    """
    stop = stop or threading.Event()

    def handle(number: int, frame: object) -> None:
        if stop.is_set():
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
