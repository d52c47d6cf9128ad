"""Cache keys. They cover data, settings and code, so an entry is never stale, only unused."""

import dis
import hashlib
import marshal
import os
import uuid
from collections.abc import Iterable
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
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
    if isinstance(value, np.ndarray) and value.dtype != object:
        return repr((value.dtype.str, value.shape)).encode() + value.tobytes()
    if isinstance(value, list | tuple):
        return digest(*value).encode()
    if isinstance(value, dict):
        return digest(*sorted(value.items(), key=lambda item: str(item[0]))).encode()
    if isinstance(value, FunctionType):
        return _source(value)
    if isinstance(value, Path) and value.is_file():
        return value.read_bytes()
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _estimator(value).encode()
    if isinstance(value, str | bytes | Number | Path | type | ModuleType | None):
        return repr(value).encode()
    try:
        return joblib.hash(value).encode()  # a repr may leave out the middle of a large value
    except Exception:  # it cannot be pickled, so we cannot know that it is unchanged
        return uuid.uuid4().bytes


def _estimator(estimator: Any) -> str:
    theirs = [kind for kind in type(estimator).__mro__[:-1] if not _is_ours(kind)]
    state = estimator.get_params(deep=False) | {
        name: value for name, value in vars(estimator).items() if theirs or name.endswith("_")
    }
    state.pop("n_jobs", None)
    # A setting may name a file of weights. (os.path.isfile also takes text too long to be a path.)
    files = [Path(v) for v in state.values() if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
    members = {
        f"{kind.__qualname__}.{name}": _function_in(member)
        for kind in theirs
        for name, member in vars(kind).items()
        if isinstance(_function_in(member), FunctionType) or not name.startswith(("__", "_abc"))
    }
    return digest(type(estimator).__qualname__, state, files, members)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("reid.")


def _function_in(member: Any) -> Any:
    return getattr(member, "fget", None) or getattr(member, "__func__", member)


def _source(function: FunctionType, seen: frozenset[FunctionType] = frozenset()) -> bytes:
    """A user's function: its file, bytecode and defaults, and the values that it names.

    A notebook's functions have no file, so those of its helpers and constants are followed too.
    """
    file = Path(function.__code__.co_filename)
    text = file.read_bytes() if file.is_file() else b""
    named = [cell.cell_contents for cell in function.__closure__ or ()]
    if not text:
        names = sorted(_global_names(function.__code__) & function.__globals__.keys())
        named += [function.__globals__[name] for name in names]
    seen |= {function}
    values = [
        _source(value, seen) if isinstance(value, FunctionType) else value
        for value in named
        if not any(value is earlier for earlier in seen)
    ]
    code = marshal.dumps(function.__code__, 2)
    return digest(code, text, function.__defaults__, function.__kwdefaults__, values).encode()


def _global_names(code: CodeType) -> set[str]:
    inner = (_global_names(part) for part in code.co_consts if isinstance(part, CodeType))
    loads = (step for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    return {step.argval for step in loads}.union(*inner)
