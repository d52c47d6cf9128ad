"""Real runs of one video, each killed again and again until it is through.

Rounds take turns: the hub reads the video itself, or a `retrace worker` reads it and sends it over
loopback. All the while one witness talks to the hub, and another to the worker's spool.
"""

import logging
import multiprocessing
import random
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from deploy.measure.kills import truth
from pipeline import Site, run
from pipeline.keys import make_key, read_key
from pipeline.progress import Progress, no_progress
from pipeline.relay.running import run_worker
from pipeline.transport.briefing import make_briefing
from pipeline.transport.line import local_line, open_line
from reid import Matcher

PATIENCE = 120.0  # seconds for anything to happen
WHILE_STARTING = 0.2  # the share of kills that do not wait for work to begin
SITE_FILES = {"site.toml", "matcher.zip", "keys.json", "audit.jsonl", "gallery.sqlite"}


@dataclass
class Outcome:
    kills: dict[str, int] = field(default_factory=dict)
    visits: int = 0
    acknowledged_batches: int = 0
    corrupt_sites: int = 0
    lost: int = 0
    duplicates: int = 0
    litter: list[str] = field(default_factory=list)

    @property
    def clean(self) -> bool:
        return not (self.corrupt_sites or self.lost or self.duplicates or self.litter)


def kill_at_random(
    folder: Path, count: int, seed: int = 0, progress: Progress = no_progress, loops: int = 5
) -> Outcome:
    """The seed decides the victims and the delays. `loops` is the video's length."""
    with ExitStack() as stack:
        trial = _Trial(folder, random.Random(seed), loops, stack)
        for number in range(1, 10 * count):
            trial.play_round(f"round-{number}", number % 2 == 1, count, progress)
            if sum(trial.outcome.kills.values()) == count:
                break
        return trial.conclude()


def _quietly(call: Callable[..., object]) -> None:
    logging.disable(logging.WARNING)
    call(stop=threading.Event())


class _Program:
    """A hub or a worker. Forked from a process that has done the imports, it starts cheaply."""

    def __init__(self, call: Callable[..., object]) -> None:
        self._call = call
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([__name__, "pipeline.runs.running"])
        self.start()

    def start(self) -> None:
        self.process: Any = self._context.Process(target=_quietly, args=(self._call,))
        self.process.start()

    def children(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children()
        return []

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


class _Trial:
    def __init__(self, folder: Path, draw: random.Random, loops: int, stack: ExitStack) -> None:
        self._site, self._draw, self._stack = Site.create(folder / "site"), draw, stack
        self._video, self._key, self._spool = folder / "walk.mp4", folder / "key", folder / "spool"
        self._truth = truth.write_video(self._video, loops)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"
        make_key(self._site, "worker", self._key)
        with self._site.writing():
            matcher = Matcher.load(self._site.matcher_file)
        to_hub = stack.enter_context(open_line(f"tcp://{self._address}", read_key(self._key)))
        to_hub.edition = make_briefing(self._site, self._site.settings).edition
        self._direct = truth.Witness("direct", to_hub, matcher)
        self._spooled = truth.Witness(
            "spooled", stack.enter_context(local_line(self._spool)), matcher
        )
        self._missing: set[int] = set()
        self._seen: Counter[truth.Box] = Counter()
        self.outcome = Outcome()

    def play_round(self, camera: str, remote: bool, count: int, progress: Progress) -> None:
        source, self._seen = [f"{camera}={self._video}"], Counter()
        programs: dict[str, Callable[..., object]] = {
            "hub": partial(run, [] if remote else source, self._site, listen=self._address)
        }
        if remote:
            options: dict[str, Any] = {"spool": self._spool, "spool_megabytes": 0.2}
            programs["worker"] = partial(run_worker, self._address, self._key, source, **options)
        self._running = running = {name: _Program(call) for name, call in programs.items()}
        for program in running.values():
            self._stack.callback(program.kill)
        kills = self.outcome.kills
        while sum(kills.values()) < count:
            name = self._draw.choice([*running, "camera process"])
            if not self._await_moment(camera, name in running):
                break
            if self._kill(name):
                kills[name] = kills.get(name, 0) + 1
                self._check(camera)
                progress(sum(kills.values()), count)
            if name in running:
                running[name].start()
        self._wait(lambda: self._progress(camera)[1])
        if remote:
            self._wait(lambda: not running["worker"].process.is_alive())
        self._wait(self._hub_answers())
        running["hub"].process.terminate()
        running.pop("hub").process.join()
        self._check(camera)
        lost, repeated = truth.score_visits(self._site.folder, camera, self._truth)
        self.outcome.visits += len(set(self._truth[:, 1]))
        self.outcome.lost += lost
        self.outcome.duplicates += repeated

    def conclude(self) -> Outcome:
        for witness in (self._direct, self._spooled):
            missing, repeated = witness.score(self._site.folder)
            self.outcome.acknowledged_batches += witness.acknowledged
            self.outcome.lost += len(
                missing | self._missing if witness is self._direct else missing
            )
            self.outcome.duplicates += repeated
        left = [file.name for file in self._site.folder.iterdir() if file.suffix != ".lock"]
        names = {name.removesuffix("-wal").removesuffix("-shm") for name in left}
        self.outcome.litter = sorted(names - SITE_FILES - {".lock"})
        return self.outcome

    def _await_moment(self, camera: str, may_be_starting: bool) -> bool:
        """False if the video is through, so that no kill falls on an idle process."""
        early, delay = self._draw.random() < WHILE_STARTING, self._draw.random()
        if not (early and may_be_starting):
            frames, _ = self._progress(camera)
            self._wait(lambda: self._progress(camera) != (frames, False))
            delay *= 0.15
        moment = time.monotonic() + delay
        self._wait(lambda: time.monotonic() > moment)
        return not self._progress(camera)[1]

    def _kill(self, name: str) -> bool:
        if name in self._running:
            self._running[name].kill()
            return self._running[name].process.exitcode < 0  # or it had just finished
        children = [child for one in self._running.values() for child in one.children()]
        with suppress(psutil.NoSuchProcess, IndexError):
            children[0].kill()
            return True
        return False

    def _check(self, camera: str) -> None:
        """Just after a kill: the site opens, and still has all that was acknowledged or seen."""
        folder = self._site.folder
        with truth.plain_sql(folder) as database:
            whole = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            dangling = database.execute("PRAGMA foreign_key_check").fetchall()
        self.outcome.corrupt_sites += bool(dangling or not whole)
        self._site.tracks()
        self._missing |= self._direct.score(folder)[0]
        boxes = truth.stored_boxes(folder, camera)
        self.outcome.lost += len(self._seen - boxes)  # gone, or under another track's id
        self._seen = boxes

    def _progress(self, camera: str) -> tuple[int, bool]:
        query = "SELECT frames, finished FROM recordings WHERE camera = ?"
        with truth.plain_sql(self._site.folder) as database:
            return database.execute(query, (camera,)).fetchone() or (0, False)

    def _hub_answers(self) -> Callable[[], bool]:
        before = self._direct.acknowledged
        return lambda: self._direct.acknowledged > before + truth.BATCHES_A_TRACKLET

    def _wait(self, happened: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not happened():
            if failed := [name for name, one in self._running.items() if one.process.exitcode]:
                raise OSError(f"The {failed[0]} failed by itself.")
            if time.monotonic() > deadline:
                raise TimeoutError(f"Nothing happened for {PATIENCE:.0f} s.")
            self._direct.speak()
            self._spooled.speak()
            time.sleep(0.03)
