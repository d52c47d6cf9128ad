"""A worker in a process of its own, on this machine."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import IO, cast

import msgspec

from pipeline.compiling import announce_compiling
from pipeline.crew.job import Ending, Job
from pipeline.crew.launching import idle_worker
from pipeline.crew.pulse import BEAT, COMPILING

# Seconds without a pulse. Starting may compile or download, and a file may be slow to seek in.
LIVE_PATIENCE, LONG_PATIENCE = 60.0, 1800.0
DYING_SECONDS = 2.0


class WorkerProcess:
    """Runs a job for the `local_inlet` of a folder. It cannot outlive the process that starts it.

    Unlike `multiprocessing`, this does not import the caller's script again. The job may hold
    passwords, so it goes through a pipe.
    """

    def __init__(self, folder: str | os.PathLike[str], job: Job) -> None:
        self._process = idle_worker(folder)
        self._output = cast(IO[bytes], self._process.stdout)
        os.set_blocking(self._output.fileno(), False)
        self._live, self._complaint = not job.claims, b""
        self._patience, self._silence, self._heeded_at = LONG_PATIENCE, 0.0, time.monotonic()
        self._tell(json.dumps(msgspec.to_builtins(job)))

    def ending(self) -> Ending | None:
        status = self._process.poll()
        self._heed()
        if status is None:
            hangs = self._silence > self._patience
            return Ending(f"its worker hung for {self._patience:g} s") if hangs else None
        if self._complaint:
            return Ending(self._complaint.decode(errors="replace"), certain=True)
        if status < 0:
            return Ending(f"its worker died ({signal.strsignal(-status)})")
        return Ending("its worker crashed") if status else Ending()

    def stop(self) -> None:
        self._tell("stop")

    def kill(self) -> None:
        self._process.kill()
        # One that is stuck in a driver dies only when that returns, and must not hold the hub up.
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=DYING_SECONDS)

    def _heed(self) -> None:
        """Its output is its pulse, and at last any complaint."""
        now = time.monotonic()
        self._silence += min(now - self._heeded_at, 1)  # in a longer gap, both may have been paused
        self._heeded_at = now
        heard = self._output.read() or b""
        self._complaint += heard.translate(None, delete=BEAT + COMPILING)
        if COMPILING in heard:
            announce_compiling()
        if BEAT in heard:
            self._patience, self._silence = LIVE_PATIENCE if self._live else LONG_PATIENCE, 0

    def _tell(self, line: str) -> None:
        with suppress(BrokenPipeError):
            if self._process.stdin:
                self._process.stdin.write(line.encode() + b"\n")
                self._process.stdin.flush()
