"""Showing the notice that Numba is compiling."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pipeline.compiling import announce_compiling, on_compiling


def announcing_compilation(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that runs kernels in its own process. Workers announce theirs."""

    @wraps(command)
    def announced(*arguments: Any, **options: Any) -> None:
        with on_compiling(announce_compiling):
            command(*arguments, **options)

    return announced
