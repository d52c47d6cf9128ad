"""A worker process: runs some files or live cameras, and sends their batches on."""

import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import takewhile

import cv2
import msgspec

from pipeline.camera.camera import Camera
from pipeline.camera.together import batches_together
from pipeline.compiling import on_compiling
from pipeline.crew.job import Job
from pipeline.crew.pulse import Pulse
from pipeline.runs.cameras import view_of
from pipeline.settings import Settings
from pipeline.transport.line import local_line
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import MAX_PROBLEMS, printable
from pipeline.transport.sender import Sender
from reid import Matcher

MAX_OPEN_SOURCES = 16
MAX_UNACKNOWLEDGED = 32


def file_batches(job: Job, matcher: Matcher, stop: threading.Event) -> Iterator[tuple[int, Batch]]:
    """Each batch with its stream: the files side by side, a second of each in turn."""
    settings = Settings.model_validate(job.settings)
    detector = settings.detection.build_detector()
    for first in range(0, len(job.recordings), MAX_OPEN_SOURCES):
        if stop.is_set():
            return
        some = slice(first, first + MAX_OPEN_SOURCES)
        with ExitStack() as stack:
            claims, sources, cameras = job.claims[some], [], []
            for recording, claim in zip(job.recordings[some], claims, strict=True):
                sources.append(source := stack.enter_context(recording.open(claim.after_frame)))
                view = view_of(settings, recording.camera, source.size)
                cameras.append(Camera(detector, matcher, settings, view))
            frames = [takewhile(lambda _: not stop.is_set(), source) for source in sources]
            for index, batch in batches_together(cameras, frames, job.threads):
                if batch.final:
                    batch.problems = list(map(printable, sources[index].problems[:MAX_PROBLEMS]))
                    batch.cut_short = stop.is_set()
                yield claims[index].stream, batch


def load_matcher(job: Job) -> Matcher:
    matcher = Matcher.load(job.matcher)
    matcher.n_jobs = 1
    return matcher


def work(folder: str, job: Job, stop: threading.Event, pulse: Pulse) -> None:
    """Do a job for the hub or relay of a folder, until all of it is acknowledged."""
    matcher = load_matcher(job)
    with local_line(folder) as line, on_compiling(pulse.compiling):
        sender = Sender(line, matcher.fingerprint, pulse.beat)
        if job.claims:
            for stream, batch in file_batches(job, matcher, stop):
                sender.send(stream, batch)
                sender.flush(leave=MAX_UNACKNOWLEDGED)
        else:
            from pipeline.live import run_cameras

            settings = Settings.model_validate(job.settings)
            run_cameras(job.recordings, matcher, settings, sender, stop)
        sender.flush()


def _obey(stop: threading.Event) -> None:
    """A line asks for a stop. The end of the pipe means that nobody is left to work for."""
    for _ in sys.stdin.buffer:
        stop.set()
    os._exit(1)


def main() -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):  # service managers signal every process
        signal.signal(number, lambda *_: stop.set())
    logging.disable(logging.WARNING)  # the hub has opened every source, and given the warnings
    cv2.setNumThreads(1)
    # Standard output is kept for the pulse, and the one message that explains a failure.
    complaints = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        return
    job = msgspec.convert(json.loads(line), Job)
    threading.Thread(target=_obey, args=(stop,), daemon=True).start()
    status = 1
    try:
        work(sys.argv[1], job, stop, Pulse(complaints))
        status = 0
    except (ValueError, OSError) as error:
        os.write(complaints, str(error).rstrip(".").encode(errors="replace")[:4000])
    except Exception:
        logging.exception("A worker crashed.")
    os._exit(status)  # the usual way out would wait for the thread that reads standard input
