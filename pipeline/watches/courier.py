"""Handing events to something that may be slow, without making the hub wait."""

import logging
import queue
import threading
from collections.abc import Callable
from typing import Self

from pipeline.watches.events import Event

log = logging.getLogger(__name__)

MOST_WAITING = 10_000
LAST_CALL = 15.0  # seconds that the end of a run waits for deliveries


class Courier:
    """Calls `deliver` with each event, in order, on a thread of its own."""

    def __init__(self, recipient: str, deliver: Callable[[Event], object]) -> None:
        self._recipient, self._deliver = recipient, deliver
        self._waiting: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._abandoned = threading.Event()
        self._thread = threading.Thread(target=self._work, name=recipient, daemon=True)
        self._dropped = 0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._waiting.put(None)
        self._thread.join(LAST_CALL)
        self._abandoned.set()
        # The end mark in the queue stands for the event that is under way.
        if lost := self._dropped + self._waiting.qsize():
            log.warning("%d events did not reach %s. The site keeps them.", lost, self._recipient)

    def send(self, event: Event) -> None:
        if self._waiting.qsize() < MOST_WAITING:
            self._waiting.put(event)
            return
        if not self._dropped:
            log.warning("Too many events wait for %s, so new ones pass it by.", self._recipient)
        self._dropped += 1

    def _work(self) -> None:
        while not self._abandoned.is_set() and (event := self._waiting.get()):
            try:
                self._deliver(event)
            except OSError as error:
                log.warning("Event %d did not reach %s: %s", event.id, self._recipient, error)
            except Exception:
                log.exception("Event %d did not reach %s.", event.id, self._recipient)
