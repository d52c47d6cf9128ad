"""A worker's line to the hub: one request at a time, repeated until it is answered."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import zmq
from msgspec import msgpack
from zmq.utils.monitor import recv_monitor_message

from pipeline.transport.local_socket import short_name, socket_path
from pipeline.transport.protocol import MAX_BRIEFING_BYTES, Report, Request, ToWorker

if TYPE_CHECKING:
    from pipeline.keys import WorkerKey

log = logging.getLogger(__name__)

KEEP_ALIVE: dict[int, int] = {
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 10,
    zmq.TCP_KEEPALIVE_INTVL: 5,
    zmq.TCP_KEEPALIVE_CNT: 4,
    zmq.TCP_MAXRT: 30_000,
}
"""So that a peer who lost power or its cable is noticed within half a minute."""

# A connection that holds loses nothing, so a request is mostly repeated on a new one.
REPEAT_AFTER = 60.0
_EVENTS = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH
_decode = msgpack.Decoder(ToWorker).decode


class Line:
    """Nothing here waits. Call `receive` often, and whenever one of `sockets` is readable."""

    def __init__(self, socket: zmq.Socket, events: zmq.Socket) -> None:
        self._socket, self._events, self.sockets = socket, events, [socket, events]
        self._number, self._request, self._due = 0, b"", math.inf
        self.connected = False
        self.edition = ""  # of the briefing that a worker on another machine holds

    @property
    def busy(self) -> bool:
        """Whether a request still awaits its reply."""
        return bool(self._request)

    def request(self, request: Request) -> None:
        self._number += 1
        request.number, request.edition = self._number, self.edition
        self._request, self._due = msgpack.encode(request), 0
        self._repeat()

    def report(self, report: Report) -> None:
        self._try(msgpack.encode(report))

    def receive(self, timeout: float = 0) -> list[ToWorker]:
        """Any answers to reports, refusals of the line itself, and the reply to the request."""
        if timeout:
            zmq.select(self.sockets, [], [], timeout)
        while self._events.poll(0):
            self._notice(recv_monitor_message(self._events)["event"])
        received = []
        while self._socket.poll(0):
            try:
                message = _decode(self._socket.recv())
            except (ValueError, RecursionError) as error:
                raise ValueError(
                    f"The hub's reply is malformed: {error}. Run one version of Retrace on both."
                ) from None
            if isinstance(message, Report) or not message.number:
                received.append(message)
            elif self.busy and message.number == self._number:
                self._request, self._due = b"", math.inf
                received.append(message)
        self._repeat()
        return received

    def _notice(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise PermissionError(
                "The hub does not allow this key. Make one there with `retrace key add`."
            )
        self.connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
        if self.connected and self.busy:
            self._due = 0

    def _repeat(self) -> None:
        if time.monotonic() >= self._due and self._try(self._request):
            self._due = time.monotonic() + REPEAT_AFTER

    def _try(self, message: bytes) -> bool:
        try:
            if self.connected:
                self._socket.send(message, zmq.NOBLOCK)
        except zmq.Again:
            return False
        return self.connected


@contextmanager
def open_line(address: str, key: WorkerKey | None = None) -> Iterator[Line]:
    """To a ZeroMQ address, where the hub need not be listening yet."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    with socket:
        # With IMMEDIATE, a lost connection takes its queue along, so nothing stale is sent.
        options = {zmq.LINGER: 0, zmq.IMMEDIATE: 1, zmq.MAXMSGSIZE: MAX_BRIEFING_BYTES}
        options |= {zmq.SNDHWM: 16, zmq.RECONNECT_IVL_MAX: 2000, zmq.IPV6: "[" in address}
        for option, value in (KEEP_ALIVE | options).items():
            socket.setsockopt(option, value)
        if key:
            key.apply(socket)
        with socket.get_monitor_socket(_EVENTS, f"inproc://events-{id(socket)}") as events:
            try:
                socket.connect(address)
                yield Line(socket, events)
            except zmq.ZMQError as error:
                raise OSError(f"Cannot reach {address}: {error}. Check the address.") from None
            finally:
                socket.disable_monitor()


@contextmanager
def local_line(folder: str | os.PathLike[str]) -> Iterator[Line]:
    """To the `local_inlet` of a folder."""
    with short_name(socket_path(folder, "batches")) as name, open_line(f"ipc://{name}") as line:
        yield line
