"""Batches over ZeroMQ: numbered, acknowledged once stored, and sent again until they are."""

import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import msgspec
import zmq

from pipeline.messages import Batch

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 256 << 20
MAX_UNACKNOWLEDGED = 32


@contextmanager
def private_address() -> Iterator[str]:
    """A local address that only this user can reach."""
    fits = len(os.fsencode(tempfile.gettempdir())) < zmq.IPC_PATH_MAX_LEN - 20
    with tempfile.TemporaryDirectory(dir=None if fits else "/tmp") as folder:
        yield f"ipc://{folder}/hub"


class _Envelope(msgspec.Struct):
    recording: int
    sequence: int
    batch: Batch


class _Endpoint:
    def __init__(self, kind: int) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()


class Sender(_Endpoint):
    """A worker's end. It waits, and so slows its cameras, while the hub is far behind."""

    def __init__(self, address: str, resend_after: float = 5.0) -> None:
        super().__init__(zmq.DEALER)
        self._socket.connect(address)
        self._resend_after = resend_after
        self._sent: dict[int, int] = defaultdict(int)
        self._unacknowledged: dict[bytes, bytes] = {}

    def send(self, recording: int, batch: Batch) -> None:
        envelope = _Envelope(recording, self._sent[recording], batch)
        self._sent[recording] += 1
        message = self._unacknowledged[_receipt(envelope)] = msgspec.msgpack.encode(envelope)
        self._socket.send(message)
        self.flush(leave=MAX_UNACKNOWLEDGED)

    def flush(self, leave: int = 0) -> None:
        """Wait until the hub has stored all but that many batches."""
        while len(self._unacknowledged) > leave:
            if self._socket.poll(round(self._resend_after * 1000)):
                self._unacknowledged.pop(self._socket.recv(), None)
            else:
                for message in self._unacknowledged.values():
                    self._socket.send(message)


class Receiver(_Endpoint):
    """The hub's end. It hands on each recording's batches once, in order."""

    def __init__(self, address: str) -> None:
        super().__init__(zmq.ROUTER)
        self._socket.bind(address)
        self._expected: dict[int, int] = defaultdict(int)

    def receive(self, store: Callable[[int, Batch], None], timeout: float) -> bool:
        """Pass the next batch to `store`, then acknowledge it. False if none came in time."""
        if not self._socket.poll(round(timeout * 1000)):
            return False
        sender, *_, message = self._socket.recv_multipart()
        try:
            envelope = msgspec.msgpack.decode(message, type=_Envelope)
        except msgspec.DecodeError as error:
            log.warning("Refused a malformed message: %s", error)
            return True
        if envelope.sequence == self._expected[envelope.recording]:
            store(envelope.recording, envelope.batch)
            self._expected[envelope.recording] += 1
        if envelope.sequence < self._expected[envelope.recording]:
            self._socket.send_multipart([sender, _receipt(envelope)])
        return True


def _receipt(envelope: _Envelope) -> bytes:
    return b"%d/%d" % (envelope.recording, envelope.sequence)
