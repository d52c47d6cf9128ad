"""A worker process: runs some cameras and sends their batches to the hub."""

import heapq
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

import cv2
import msgspec

from pipeline.camera import CameraStages, detected
from pipeline.messages import Batch
from pipeline.recordings import Recording
from pipeline.settings import Settings
from pipeline.transport import Sender
from reid import Matcher

MAX_OPEN_SOURCES = 16
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Job(msgspec.Struct):
    hub: str
    matcher: str
    settings: dict
    recordings: dict[int, Recording]
    threads: int  # for the detector


def work(job: Job) -> None:
    """Run the recordings side by side, a second of each in turn, until all are stored."""
    settings = Settings.model_validate(job.settings)
    detector, matcher = settings.detection.build_detector(), Matcher.load(job.matcher)
    matcher.n_jobs = 1

    def batches(key: int) -> Iterator[tuple[int, Batch]]:
        with job.recordings[key].open() as source:
            frames = detected(source, detector, settings.detection.per_second, job.threads)
            for batch in CameraStages(matcher, settings.tracking).batches(frames):
                batch.problems = source.problems if batch.final else []
                yield key, batch

    keys = list(job.recordings)
    with Sender(job.hub) as sender:
        for first in range(0, len(keys), MAX_OPEN_SOURCES):
            streams = map(batches, keys[first : first + MAX_OPEN_SOURCES])
            for key, batch in heapq.merge(*streams, key=lambda item: item[1].time):
                sender.send(key, batch)
        sender.flush()


def start_worker(job: Job) -> subprocess.Popen[bytes]:
    """Run a job in a new process, which ends when the job does or when its stdin is closed.

    Unlike `multiprocessing`, this does not import the caller's script again.
    """
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "pipeline.worker"],
        stdin=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the hub to handle
    )
    if process.stdin:
        process.stdin.write(json.dumps(msgspec.to_builtins(job)).encode() + b"\n")
        process.stdin.flush()
    return process


def _exit_with_the_hub() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # the hub has opened every source, and given the warnings
    cv2.setNumThreads(1)
    given = msgspec.convert(json.loads(sys.stdin.readline()), Job, str_keys=True)
    threading.Thread(target=_exit_with_the_hub, daemon=True).start()
    try:
        work(given)
    except (ValueError, OSError) as error:
        sys.exit(str(error))
