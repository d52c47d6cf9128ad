"""Matching people by appearance.

A `Matcher` joins one of `reid.features`, `reid.metrics` and `reid.rankers`. `reid.scores` measures
its rankings, and `reid.reranking` improves them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reid.matcher import Matcher

__all__ = ["Matcher"]


def __getattr__(name: str) -> type[Matcher]:
    # Deferred, so that importing one module of the package does not load the rest.
    if name == "Matcher":
        return import_module("reid.matcher").Matcher
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
