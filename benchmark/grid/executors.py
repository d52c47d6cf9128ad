"""Where tasks run: on this machine's cores, or on a Dask cluster.

A task is a picklable callable that takes the number of threads it may use. Running it gives its
return value or a `Failure`; nothing that a task does, dying included, stops the others.
"""

import os
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from reid.atomic import write_atomically

type Task = Callable[[int], Any]

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 120


@dataclass(frozen=True)
class Failure:
    message: str
    crashed: bool = False


CRASH = Failure("Its worker process died, perhaps for lack of memory; try fewer --jobs.", True)


def describe_error(error: BaseException) -> str:
    if isinstance(error, ValueError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def run_task(task: Callable[[int], Any], threads: int) -> Any:
    try:
        with threadpool_limits(threads if threads < cpu_count() else None):
            return task(threads)
    except Exception as error:
        return Failure(describe_error(error))


def _leave_with(parent: int) -> None:
    """End this worker when the run is killed, which would otherwise leave it computing."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's number
        threading.Thread(target=watch, daemon=True).start()


class LocalExecutor:
    """Processes, since SciPy's solvers hold the GIL. With one core, tasks run in this process."""

    def __init__(self, cores: int | None) -> None:
        if cores is not None and cores < 1:
            raise ValueError(f"Cannot run on {cores} cores; give --jobs 1 or more.")
        self.workers = cores or cpu_count()
        self._pool: Any = None

    def run[T: Task](self, tasks: Sequence[T]) -> Iterator[tuple[T, Any]]:
        if self.workers == 1:
            yield from ((task, run_task(task, 1)) for task in tasks)
            return
        threads = max(1, self.workers // max(1, len(tasks)))
        waiting, running = deque(tasks), dict[Future[Any], T]()
        while waiting or running:
            # No more than can run at once, so that a crash takes only those with it.
            while waiting and len(running) < self.workers:
                task = waiting.popleft()
                running[self._submit(task, threads)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                error = future.exception()
                if isinstance(error, BrokenExecutor):
                    yield running.pop(future), CRASH
                else:
                    outcome = Failure(describe_error(error)) if error else future.result()
                    yield running.pop(future), outcome

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def _submit(self, task: Task, threads: int) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor  # can send classes of a script

        if self._pool is None:
            # Loky renews workers that have grown, which loses nothing and needs no notice.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
            self._pool = ProcessPoolExecutor(
                self.workers, initializer=_leave_with, initargs=(os.getpid(),)
            )
        try:
            return self._pool.submit(run_task, task, threads)
        except BrokenExecutor:
            self.close()
            return self._submit(task, threads)


class DaskExecutor:
    """The workers of a scheduler, which must see `shared_paths` as this machine does."""

    def __init__(self, address: str, cache: Path, data: Path) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError(
                "--scheduler needs Dask. In Retrace's clone: pip install '.[cluster]'"
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OSError(
                f"No Dask scheduler answers at {address}; start one with `dask scheduler`, "
                "or leave out --scheduler to use this machine."
            ) from error
        try:
            self._check_workers(address, cache, data)
        except BaseException:
            self.close()
            raise
        self.workers = sum(self._client.nthreads().values())

    def run[T: Task](self, tasks: Sequence[T]) -> Iterator[tuple[T, Any]]:
        from distributed import KilledWorker, as_completed

        # Dask looks inside dataclasses for futures, and copies them; a closure is left alone.
        futures = {
            self._client.submit(lambda t=task: run_task(t, 1), key=f"bench-{uuid.uuid4()}"): task
            for task in tasks
        }
        for future in as_completed(list(futures), loop=self._client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = CRASH
            except Exception as error:
                outcome = Failure(describe_error(error))
            yield futures.pop(future), outcome

    def close(self) -> None:
        self._client.close()

    def _check_workers(self, address: str, cache: Path, data: Path) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise OSError(f"{address} has no workers; start one: dask worker {address}") from None
        marker = cache / f".{uuid.uuid4().hex}"
        write_atomically(marker, "")
        try:
            for path, folder in ((marker, cache), (data, data)):
                seen = self._client.run(os.path.exists, str(path))
                if blind := [worker for worker, exists in seen.items() if not exists]:
                    raise OSError(
                        f"The worker {blind[0]} cannot see {folder}. Put the dataset and --cache "
                        "on storage that every machine mounts at the same path."
                    )
        finally:
            marker.unlink()


type Executor = LocalExecutor | DaskExecutor
