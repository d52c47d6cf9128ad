"""Files read by the workers of a Dask cluster. Their batches come back through its scheduler."""

import os
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import msgpack, structs

from pipeline.crew.job import Ending, Job
from pipeline.crew.process import LONG_PATIENCE
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.transport.briefing import unpack_briefing
from pipeline.transport.line import Line, local_line
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import Briefing
from pipeline.transport.sender import Sender

CONNECT_SECONDS, FIRST_WORKER_SECONDS = 10, 120
QUEUE_LENGTH = 16
HUB_PATIENCE = 120  # seconds that a task waits for a hub which takes nothing


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._briefing: Any = None
        self.threads: int = sum(client.nthreads().values())

    def start(self, site: Site, briefing: Briefing, job: Job) -> DaskWorker:
        # The result of a task, unlike scattered data, is made again if its worker dies.
        if self._briefing is None:
            encoded = msgpack.encode(briefing)
            with warnings.catch_warnings(action="ignore"):  # of its size; it is sent only once
                self._briefing = self._client.submit(bytes, encoded, key=f"briefing-{uuid.uuid4()}")
        return DaskWorker(self._client, site, self._briefing, job)


@contextmanager
def joining_cluster(address: str, recordings: Sequence[Recording]) -> Iterator[Cluster]:
    """The workers of a scheduler, which must all see the recordings where this machine does."""
    if live := [recording.camera for recording in recordings if recording.live]:
        raise ValueError(f"--scheduler is for files, and {live[0]} is live. Use `retrace worker`.")
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask. In Retrace's clone: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot join a Dask scheduler at {address}. Is one running?") from error
    with closing(client):
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        unseen = client.run(_unseen, [str(Path(one.source).resolve()) for one in recordings])
        if not unseen:
            raise OSError(f"The scheduler has no workers. Start one: dask worker {address}")
        for worker, paths in unseen.items():
            if paths:
                raise OSError(
                    f"The worker {worker} cannot see {paths[0]}. Keep the recordings on storage "
                    "that every machine mounts at the same path."
                )
        yield Cluster(client)


class DaskWorker:
    """A task, and a thread that passes its batches to the hub as a local worker would."""

    def __init__(self, client: Any, site: Site, briefing: Any, job: Job) -> None:
        from distributed import Event, Queue

        name = f"retrace-{uuid.uuid4()}"
        self._queue, self._stop = Queue(name, client, QUEUE_LENGTH), Event(name, client)
        whole = [replace(one, source=str(Path(one.source).resolve())) for one in job.recordings]
        task = partial(_read_files, name, structs.replace(job, recordings=whole, threads=1))
        # Dask looks inside its arguments for futures, and copies them; a closure is left alone.
        self._task = client.submit(lambda given: task(given), briefing, key=name)
        self._ending: Ending | None = None
        self._stopped = self._killed = False
        self._thread = threading.Thread(target=self._follow, args=(site,), daemon=True)
        self._thread.start()

    def ending(self) -> Ending | None:
        return self._ending

    def stop(self) -> None:
        self._stopped = True

    def kill(self) -> None:
        self._killed = True
        self._thread.join(CONNECT_SECONDS)

    def _follow(self, site: Site) -> None:
        try:
            with local_line(site) as line:
                ending = self._pass_on(line)
        except ValueError as error:
            ending = Ending(str(error).rstrip("."), certain=True)
        except Exception as error:
            ending = Ending(f"its Dask task failed ({type(error).__name__}: {error})")
        with suppress(Exception):  # the scheduler itself may be gone
            if self._task.done():
                self._stop.clear()
            else:
                self._stop.set()
                self._task.cancel()
            self._queue.get(batch=True)
            self._queue.close()
        self._ending = ending

    def _pass_on(self, line: Line) -> Ending:
        sender, told = None, False
        while not (self._killed or (self._stopped and sender is None)):
            if self._stopped and not told:
                self._stop.set()
                told = True
            done = self._task.done()
            for item in (items := self._queue.get(batch=True)):
                if isinstance(item, str):  # each attempt begins with its matcher's fingerprint
                    if sender:
                        return Ending("its Dask worker died")
                    sender = Sender(line, item)
                elif sender:
                    sender.send(*msgpack.decode(item, type=tuple[int, Batch]))
            while sender and sender.held and not self._killed:
                sender.pump(timeout=0.2)
            if done:
                self._task.result()
                break
            if not items:
                time.sleep(0.1)
        return Ending()


def _unseen(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _read_files(name: str, job: Job, briefing: bytes) -> None:
    """The task."""
    from distributed import Event, Queue

    stop, asked_to_stop = threading.Event(), Event(name)
    with closing(Queue(name, maxsize=QUEUE_LENGTH)) as queue:
        for item in _watched(_items(job, briefing, stop), LONG_PATIENCE):
            queue.put(item, HUB_PATIENCE)
            if asked_to_stop.is_set():
                stop.set()


def _items(job: Job, briefing: bytes, stop: threading.Event) -> Iterator[str | bytes]:
    import cv2

    from pipeline.crew.worker import file_batches, load_matcher

    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        unpacked = msgpack.decode(briefing, type=Briefing)
        matcher_file, settings = unpack_briefing(unpacked, Path(folder), Settings())
        job = structs.replace(job, matcher=str(matcher_file), settings=settings.model_dump())
        matcher = load_matcher(job)
        yield matcher.fingerprint
        yield from map(msgpack.encode, file_batches(job, matcher, stop))


def _watched(items: Iterator[str | bytes], patience: float) -> Iterator[str | bytes]:
    """Dask cannot end a task that hangs, so the work has a thread that the task can give up."""
    thread = ThreadPoolExecutor(1)
    try:
        while wait([step := thread.submit(lambda: next(items, None))], patience).done:
            if (item := step.result()) is None:
                return
            yield item
        raise TimeoutError(f"it hung for {patience:g} s")
    finally:
        thread.shutdown(wait=False)
