"""Explaining the pause while Numba compiles, which happens once for each installation."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from deploy.terminal import notify


def announcing_compilation(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def announced(*arguments: Any, **options: Any) -> None:
        from numba.core import event

        class Announcer(event.Listener):
            def on_start(self, compilation: object) -> None:
                _announce()

            def on_end(self, compilation: object) -> None:
                pass

        with event.install_listener("numba:compile", Announcer()):
            command(*arguments, **options)

    return announced


@cache
def _announce() -> None:
    notify("Compiling kernels for this processor. That takes a few seconds, the first time only.")
