"""Starting worker processes, which load their libraries and then wait for a job.

It imports little, so that a command can start them before it loads its own.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_waiting: dict[Path, list[subprocess.Popen[bytes]]] = {}


def idle_worker(folder: str | os.PathLike[str]) -> subprocess.Popen[bytes]:
    """A process for the `local_inlet` of a folder: one that had a head start, or a new one."""
    waiting = _waiting.get(Path(folder))
    return waiting.pop() if waiting else _launch(folder)


@contextmanager
def head_start(folder: str | os.PathLike[str], sources: int, workers: int | None) -> Iterator[None]:
    """Start the workers that so many sources will need, so that they and the hub load at once."""
    waiting = _waiting[Path(folder)] = []
    try:
        waiting.extend(_launch(folder) for _ in range(min(sources, workers or cpu_count())))
        yield
    finally:
        for unused in _waiting.pop(Path(folder)):
            unused.kill()
            unused.communicate()


def _launch(folder: str | os.PathLike[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "pipeline.crew", os.fspath(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,  # Ctrl-C is for the hub to handle
    )
