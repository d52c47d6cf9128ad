"""The sockets that workers send to."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import zmq
from msgspec import msgpack

from pipeline.keys import AllowedWorker
from pipeline.transport.guard import AllowList, guarded_socket
from pipeline.transport.line import KEEP_ALIVE
from pipeline.transport.local_socket import short_name, socket_path
from pipeline.transport.protocol import MAX_MESSAGE_BYTES, Refusal, ToHub, ToWorker, printable

log = logging.getLogger(__name__)

# ZeroMQ hangs up on whoever announces a larger message, before it takes any of it in.
_LIMITS: dict[int, int] = {zmq.MAXMSGSIZE: MAX_MESSAGE_BYTES, zmq.RCVHWM: 8, zmq.SNDHWM: 64}
_READING_SECONDS = 0.02
_WARNINGS_A_MINUTE = 20
_decode = msgpack.Decoder(ToHub).decode


@dataclass(frozen=True)
class Peer:
    route: bytes
    worker: AllowedWorker | None  # None on this machine

    @property
    def name(self) -> str:
        return f"worker {self.worker.name}" if self.worker else "a local worker"


class Inlet:
    """Hands on the messages that are well formed and, with an allow-list, from a listed key."""

    def __init__(self, socket: zmq.Socket, allowed: AllowList | None = None) -> None:
        self.socket, self._allowed = socket, allowed
        self._minute, self._warnings = 0.0, 0

    def waiting(self) -> list[tuple[Peer, ToHub]]:
        """What has arrived. Peers take turns, so that one cannot crowd out the others."""
        arrived, size, until = [], 0, time.monotonic() + _READING_SECONDS
        while size < MAX_MESSAGE_BYTES and time.monotonic() < until and self.socket.poll(0):
            route, *frames = self.socket.recv_multipart(copy=False)
            size += len(frames[0])
            worker = self._allowed.get(str(frames[0].get("User-Id"))) if self._allowed else None
            peer = Peer(route.bytes, worker)
            if self._allowed and not worker:
                self.reply(peer, Refusal("The hub no longer allows this key."))
                continue
            try:
                if len(frames) > 1:
                    raise ValueError(f"it has {len(frames)} parts")
                arrived.append((peer, _decode(frames[0].bytes)))
            except (ValueError, RecursionError) as error:
                self.refuse(peer, f"The message is malformed: {error}.")
        return arrived

    def reply(self, peer: Peer, message: ToWorker) -> None:
        """It never waits: a peer who has left, or does not read, loses the reply and asks again."""
        self.socket.send_multipart([peer.route, msgpack.encode(message)])

    def refuse(self, peer: Peer, reason: str, number: int = 0) -> None:
        self.warn(peer, reason)
        self.reply(peer, Refusal(reason, number=number))

    def warn(self, peer: Peer, reason: str) -> None:
        if (minute := time.monotonic() // 60) != self._minute:
            self._minute, self._warnings = minute, 0
        self._warnings += 1
        if self._warnings <= _WARNINGS_A_MINUTE:
            log.warning(f"Refused a message from {peer.name}. {printable(reason)}")


@contextmanager
def local_inlet(folder: str | os.PathLike[str]) -> Iterator[Inlet]:
    """For this machine's workers, inside the folder's `socket_folder`."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.ROUTER)
    with socket:
        for option, value in (_LIMITS | {zmq.LINGER: 0}).items():
            socket.setsockopt(option, value)
        with short_name(socket_path(folder, "batches")) as name:
            socket.bind(f"ipc://{name}")
            yield Inlet(socket)


@contextmanager
def remote_inlet(site: str | os.PathLike[str], address: str) -> Iterator[Inlet]:
    with guarded_socket(site, zmq.ROUTER, address, _LIMITS | KEEP_ALIVE) as socket:
        yield Inlet(socket, AllowList(site))
