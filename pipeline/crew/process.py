"""A worker in a process of its own, on this machine."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import msgspec

from pipeline.crew.job import Ending, Job

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class WorkerProcess:
    """Runs a job for the `local_inlet` of a folder. It cannot outlive the process that starts it.

    Unlike `multiprocessing`, this does not import the caller's script again. The job may hold
    passwords, so it goes through a pipe.
    """

    def __init__(self, folder: str | os.PathLike[str], job: Job) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pipeline.worker", os.fspath(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the hub to handle
        )
        self._tell(json.dumps(msgspec.to_builtins(job)))

    def ending(self) -> Ending | None:
        if (status := self._process.poll()) is None:
            return None
        if self._process.stdout and (complaint := self._process.stdout.read()):
            return Ending(complaint.decode(errors="replace"), certain=True)
        if status < 0:
            return Ending(f"its worker died ({signal.strsignal(-status)})")
        return Ending("its worker crashed") if status else Ending()

    def stop(self) -> None:
        self._tell("stop")

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _tell(self, line: str) -> None:
        with suppress(BrokenPipeError):
            if self._process.stdin:
                self._process.stdin.write(line.encode() + b"\n")
                self._process.stdin.flush()
