"""Cache keys. They cover data, settings and code, so an entry is never stale, only unused."""

import hashlib
import inspect
import marshal
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

import reid

REID = Path(reid.__file__).parent
BENCHMARK = Path(__file__).parents[1]


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "retrace", "benchmark")


def digest(*values: Any) -> str:
    return digest_bytes(_as_bytes(value) for value in values)


def digest_bytes(parts: Iterable[bytes]) -> str:
    state = hashlib.sha256()
    for part in parts:
        state.update(len(part).to_bytes(8, "little"))
        state.update(part)
    return state.hexdigest()[:32]


@cache
def describing_code() -> str:
    """Changes with the code and weights of our features, but not with a metric or ranker."""
    folders = [p for p in REID.iterdir() if p.is_dir() and p.name not in ("metrics", "rankers")]
    files = [file for folder in folders for file in folder.rglob("*")]
    return _digest_files([*files, BENCHMARK / "datasets" / "images.py"])


@cache
def scoring_code() -> str:
    ours = [BENCHMARK / "grid" / name for name in ("scoring.py", "split_vectors.py")]
    return _digest_files(
        [*REID.glob("*.py"), *REID.glob("metrics/*"), *REID.glob("rankers/*"), *ours]
    )


def _digest_files(paths: list[Path]) -> str:
    kept = [path for path in sorted(paths) if path.is_file() and "__pycache__" not in path.parts]
    return digest_bytes(path.read_bytes() for path in kept)


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return repr((value.dtype.str, value.shape)).encode() + value.tobytes()
    if isinstance(value, list | tuple):
        return digest(*value).encode()
    if isinstance(value, dict):
        return digest(*sorted(value.items(), key=lambda item: str(item[0]))).encode()
    if isinstance(value, FunctionType):
        return _source(value)
    if isinstance(value, Path) and value.is_file():
        return value.read_bytes()
    if hasattr(value, "get_params"):
        return _estimator(value).encode()
    return repr(value).encode()


def _estimator(estimator: Any) -> str:
    state = estimator.get_params(deep=False) | {
        name: value for name, value in vars(estimator).items() if name.endswith("_")
    }
    state.pop("n_jobs", None)
    # A setting may name a file of weights. (os.path.isfile also takes text too long to be a path.)
    files = [Path(v) for v in state.values() if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
    own_methods = [
        member
        for kind in type(estimator).__mro__
        if not kind.__module__.startswith("reid.")
        for member in vars(kind).values()
        if inspect.isfunction(member)
    ]
    return digest(type(estimator).__qualname__, state, files, own_methods)


def _source(function: FunctionType) -> bytes:
    """A user's function: its bytecode, and its whole file for the helpers that it calls."""
    file = Path(function.__code__.co_filename)
    closure = [repr(cell.cell_contents) for cell in function.__closure__ or ()]
    text = file.read_bytes() if file.is_file() else b""
    return marshal.dumps(function.__code__, 2) + repr(closure).encode() + text
