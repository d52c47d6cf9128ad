"""Seeing every recording through, whatever happens to the workers."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from joblib import cpu_count

from pipeline.crew.job import Ending, Job, Worker
from pipeline.runs.recordings import Recording
from pipeline.transport.protocol import Claim

log = logging.getLogger(__name__)

MAX_STRIKES = 4  # crashes in a row that get no further
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0
STEADY_SECONDS = 60.0  # a live worker that lasted this long starts with a clean record
STOPPING_SECONDS = 30.0

type Claiming = Callable[[list[Recording]], Future[list[Claim | None]]]
"""Asks the hub what is left of some files."""


@dataclass(eq=False)
class _Share:
    """One worker's recordings. Files are claimed before each start, and after each end."""

    recordings: list[Recording]
    claims: list[Claim] = field(default_factory=list)
    asked: Future[list[Claim | None]] | None = None
    worker: Worker | None = None
    ending: Ending | None = None
    strikes: int = 0
    start_at: float = 0

    @property
    def live(self) -> bool:
        return self.recordings[0].live

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(recording.camera for recording in self.recordings))


def share_out(costs: Mapping[Recording, float], workers: int | None) -> list[list[Recording]]:
    """Spread recordings over workers, the costliest first. Files and cameras never mix."""
    cores, shares = cpu_count(), []
    for live in (True, False):
        kind = sorted((one for one in costs if one.live == live), key=lambda one: -costs[one])
        # Three files on two cores finish sooner in three processes than in two uneven ones.
        usual = len(kind) if len(kind) < 2 * cores and not live else cores
        loads = [(0.0, list[Recording]()) for _ in range(min(len(kind), workers or usual))]
        for recording in kind:
            loads.sort(key=lambda load: load[0])
            loads[0] = loads[0][0] + costs[recording], [*loads[0][1], recording]
        shares += [share for _, share in loads]
    return shares


class Crew:
    """Call `tend` often, until `done`. At most `slots` workers read files at once.

    A share that crashes is halved, so that the recording at fault soon has a worker to itself.
    Such a file is given up in the end, and listed in `failures`; a live camera never is.
    """

    def __init__(
        self,
        shares: Sequence[list[Recording]],
        claim: Claiming,
        start: Callable[[Job], Worker],
        slots: int | None = None,
    ) -> None:
        self._claim, self._start = claim, start
        everything = [_Share(list(share)) for share in shares]
        self._shares = [share for share in everything if share.live]
        self._queued = deque(share for share in everything if not share.live)
        self._slots, self._kill_at = len(self._shares) + (slots or len(self._queued)), math.inf
        self.failures: list[str] = []

    @property
    def done(self) -> bool:
        return not (self._shares or self._queued)

    def tend(self) -> None:
        while self._queued and len(self._shares) < self._slots:
            self._shares.append(share := self._queued.popleft())
            share.asked = None if share.claims else self._claim(share.recordings)
        for share in list(self._shares):
            if share.worker and (ending := share.worker.ending()):
                share.worker.kill()
                share.worker = None
                self._ended(share, ending)
            if self._kill_at < math.inf:
                if not share.worker or time.monotonic() > self._kill_at:
                    self._dismiss(share)
            elif share.asked:
                if share.asked.done():
                    self._claimed(share, share.asked.result())
            elif not share.worker and time.monotonic() >= share.start_at:
                alone = len(share.recordings) == 1
                threads = max(cpu_count() // len(self._shares), 1) if alone else 1
                share.worker = self._start(Job(share.recordings, share.claims, threads=threads))
                share.start_at = time.monotonic()

    def stop(self) -> None:
        """Have the workers finish their open tracks. Go on tending until `done`."""
        if self._kill_at == math.inf:
            self._kill_at = time.monotonic() + STOPPING_SECONDS
            self._queued.clear()
            for worker in filter(None, (share.worker for share in self._shares)):
                worker.stop()

    def kill(self) -> None:
        for share in list(self._shares):
            self._dismiss(share)

    def _dismiss(self, share: _Share) -> None:
        if share.worker:
            share.worker.kill()
        self._shares.remove(share)

    def _ended(self, share: _Share, ending: Ending) -> None:
        if self._kill_at < math.inf:
            return
        if share.live:
            self._retry(share, ending, time.monotonic() - share.start_at > STEADY_SECONDS)
        else:
            share.ending, share.asked = ending, self._claim(share.recordings)

    def _claimed(self, share: _Share, claims: list[Claim | None]) -> None:
        before = [claim.stored for claim in share.claims]
        left = {one: claim for one, claim in zip(share.recordings, claims, strict=True) if claim}
        share.recordings, share.claims, share.asked = list(left), list(left.values()), None
        if not left:
            self._shares.remove(share)
        elif share.ending:
            advanced = before != [claim.stored for claim in share.claims]
            self._retry(share, share.ending, advanced)

    def _retry(self, share: _Share, ending: Ending, advanced: bool) -> None:
        share.strikes = 1 if advanced else share.strikes + 1
        count, hopeless = len(share.recordings), share.strikes >= MAX_STRIKES or ending.certain
        if hopeless and count == 1 and not share.live:
            tries = "" if ending.certain else f", {share.strikes} times in a row"
            self.failures.append(f"{share.recordings[0].location}: {ending.fault}{tries}")
            self._shares.remove(share)
            if not self.done:
                log.warning(f"Giving up on {self.failures[-1]}. The rest go on.")
            return
        pause = min(FIRST_PAUSE * 2 ** min(share.strikes - 1, 10), LONGEST_PAUSE)
        share.start_at = time.monotonic() + pause
        log.warning(f"{', '.join(share.names)}: {ending.fault}. Starting again in {pause:g} s.")
        if count > 1 and (share.strikes > 1 or not share.live):
            half, share.strikes = count // 2, 0
            other = _Share(share.recordings[half:], share.claims[half:], start_at=share.start_at)
            if share.live:
                self._shares.append(other)
                self._slots += 1
            else:
                self._queued.appendleft(other)
            del share.recordings[half:], share.claims[half:]
