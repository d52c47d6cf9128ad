"""Keeping one camera connected, in a thread that does nothing but fetch its packets."""

import random
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from queue import SimpleQueue

import av

from pipeline.runs.recordings import Recording
from pipeline.settings import CameraSettings
from pipeline.video.connection import Connection

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15.0
STEADY_SECONDS = 10  # a connection that lasts this long starts the pauses afresh
MAX_WAITING_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Arrival:
    camera: str
    connection: Connection
    packet: av.Packet
    time: float  # time.monotonic()
    missed: int  # packets just before this one for which there was no room


@dataclass(frozen=True, slots=True)
class Failure:
    camera: str
    reason: str


Inbox = SimpleQueue[Arrival | Failure]


def pauses() -> Iterator[float]:
    """Ever longer waits, uneven so that cameras that failed together do not return together."""
    pause = FIRST_PAUSE
    while True:
        yield pause * random.uniform(0.8, 1)
        pause = min(2 * pause, LONGEST_PAUSE)


class Feed(threading.Thread):
    """Puts a camera's packets and failures in the inbox, reconnecting until `stop` is set."""

    def __init__(
        self, recording: Recording, settings: CameraSettings, inbox: Inbox, stop: threading.Event
    ) -> None:
        super().__init__(name=f"camera {recording.camera}", daemon=True)
        self._recording, self._settings = recording, settings
        self._inbox, self._stopping = inbox, stop
        self._given_up: tuple[Connection, str] | None = None
        self._bytes_given = self._bytes_taken = 0  # each is written by one thread only

    def taken(self, arrival: Arrival) -> None:
        """Make room for more."""
        self._bytes_taken += arrival.packet.size

    def give_up(self, connection: Connection, reason: str) -> None:
        """Have this connection fail, and so be replaced."""
        self._given_up = connection, reason

    def run(self) -> None:
        waits = pauses()
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                self._fetch()
            except (ValueError, OSError) as error:
                self._inbox.put(Failure(self._recording.camera, str(error)))
            except Exception as error:  # its text is unknown, and so might hold the password
                reason = f"Reading the stream failed with {type(error).__name__}."
                self._inbox.put(Failure(self._recording.camera, reason))
            if time.monotonic() - began > STEADY_SECONDS + self._settings.timeout:
                waits = pauses()
            self._stopping.wait(next(waits))

    def _fetch(self) -> None:
        missed = 0
        with Connection(self._recording.source, self._settings) as connection:
            for packet in connection:
                if self._stopping.is_set():
                    return
                if self._given_up and self._given_up[0] is connection:
                    raise ConnectionError(self._given_up[1])
                if self._bytes_given - self._bytes_taken > MAX_WAITING_BYTES:
                    missed += 1
                    continue
                self._bytes_given += packet.size
                now = time.monotonic()
                self._inbox.put(Arrival(self._recording.camera, connection, packet, now, missed))
                missed = 0
