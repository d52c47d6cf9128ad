"""Offline experiments on re-identification datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmark.datasets import load_dataset
    from benchmark.embedder import train_embedder
    from benchmark.experiment import run_benchmark
    from benchmark.training import train_matcher

__all__ = ["load_dataset", "run_benchmark", "train_embedder", "train_matcher"]

_HOMES = {
    "load_dataset": "datasets",
    "run_benchmark": "experiment",
    "train_embedder": "embedder",
    "train_matcher": "training",
}


def __getattr__(name: str) -> Any:
    # Deferred, so that listing datasets or timing a stage does not load the whole grid.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
