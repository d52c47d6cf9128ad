"""Explaining the pause while Numba compiles, which happens once for each installation."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

log = logging.getLogger(__name__)


@cache
def announce_compiling() -> None:
    log.info("Compiling kernels for this processor. That takes a few seconds, the first time only.")


def on_compiling(action: Callable[[], None]) -> AbstractContextManager[object]:
    """Meanwhile, call `action` before each kernel that this process has to compile."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, compilation: object) -> None:
            action()

        def on_end(self, compilation: object) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
