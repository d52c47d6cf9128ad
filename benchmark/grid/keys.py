"""Cache keys. They cover data, settings and code, so an entry is never stale, only unused."""

import dis
import hashlib
import inspect
import os
import sysconfig
import uuid
from collections.abc import Iterable
from functools import cache, cached_property
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

import reid

REID = Path(reid.__file__).parent
BENCHMARK = Path(__file__).parents[1]
INSTALLED = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
CODE_FIELDS = ("code", "consts", "names", "varnames", "argcount", "flags", "exceptiontable")


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "retrace", "benchmark")


def digest(*values: Any) -> str:
    return _as_bytes(values, set()).decode()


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


def _as_bytes(value: Any, seen: set[FunctionType]) -> bytes:
    """`seen` holds the functions that were followed already, since they may name each other."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return repr((value.dtype.str, value.shape)).encode() + value.tobytes()
    if isinstance(value, list | tuple):
        return digest_bytes(_as_bytes(item, seen) for item in value).encode()
    if isinstance(value, dict):
        return _as_bytes(sorted(value.items(), key=lambda item: str(item[0])), seen)
    if isinstance(value, FunctionType):
        return _as_bytes(_function_parts(value, seen), seen)
    if isinstance(value, CodeType):
        return _as_bytes([getattr(value, f"co_{field}") for field in CODE_FIELDS], seen)
    if isinstance(value, set | frozenset):
        return digest_bytes(sorted(_as_bytes(item, seen) for item in value)).encode()
    if isinstance(value, Path) and value.is_file():
        return value.read_bytes()
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _as_bytes(_estimator_parts(value), seen)
    if isinstance(value, type | ModuleType):
        file = getattr(inspect.getmodule(value), "__file__", None)
        return digest(value.__name__, file and Path(file)).encode()
    if isinstance(value, str | bytes | Number | Path | None):
        return repr(value).encode()
    try:
        return joblib.hash(value).encode()  # a repr may leave out the middle of a large value
    except Exception:  # it cannot be pickled, so we cannot know that it is unchanged
        return uuid.uuid4().bytes


def _estimator_parts(estimator: Any) -> list[Any]:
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
        if _affects_results(name, member)
    }
    return [type(estimator).__qualname__, state, files, members]


def _affects_results(name: str, member: Any) -> bool:
    if isinstance(_function_in(member), FunctionType):
        return name != "__annotate_func__"  # it refers to the whole class, which has no digest
    return not name.startswith(("__", "_abc"))


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("reid.")


def _function_in(member: Any) -> Any:
    """The function inside a property or a decorator, such as Numba's; anything else as it is."""
    member = member.fget if isinstance(member, property) else member
    member = member.func if isinstance(member, cached_property) else member
    return inspect.unwrap(member) if hasattr(member, "__wrapped__") else member


def _function_parts(function: FunctionType, seen: set[FunctionType]) -> list[Any]:
    """A function's file and bytecode and, if it is a user's, the helpers and values it names."""
    code = function.__code__
    file = Path(code.co_filename)
    parts: list[Any] = [code, file if file.is_file() else None]
    if function not in seen and not any(map(file.is_relative_to, (REID, BENCHMARK, *INSTALLED))):
        seen.add(function)
        names = sorted(_global_names(code) & function.__globals__.keys())
        named = [function.__globals__[name] for name in names]
        named += [cell.cell_contents for cell in function.__closure__ or ()]
        parts += *map(_function_in, named), function.__defaults__, function.__kwdefaults__
    return parts


def _global_names(code: CodeType) -> set[str]:
    inner = (_global_names(part) for part in code.co_consts if isinstance(part, CodeType))
    loads = (step for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    return {step.argval for step in loads}.union(*inner)
