"""A worker process's outlet, which keeps each batch until it is acknowledged."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Raw, msgpack

from pipeline.runs.recordings import Recording
from pipeline.transport.line import Line
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import (
    MAX_MESSAGE_BYTES,
    PARCEL_BATCHES,
    PARCEL_BYTES,
    Connection,
    Delivery,
    Parcel,
    Receipt,
    Refusal,
    Report,
    new_stream,
)

MAX_HELD_BYTES, MAX_HELD_BATCHES = 32 << 20, 4096


def fill_parcel(deliveries: Iterable[bytes]) -> Parcel:
    """As many of the first deliveries as make a parcel; always one, if there is one."""
    taken: list[Raw] = []
    size = 0
    for delivery in islice(deliveries, PARCEL_BATCHES):
        size += len(delivery)
        if taken and size > PARCEL_BYTES:
            break
        taken.append(Raw(delivery))
    return Parcel(taken)


class Sender:
    """For one thread. Only `flush` waits; a caller that cannot wait should heed `full`.

    `on_use` is called at each use, and all the while that it waits.
    """

    def __init__(
        self, line: Line, fingerprint: str, on_use: Callable[[], None] = lambda: None
    ) -> None:
        self._line, self._fingerprint, self._on_use = line, fingerprint, on_use
        self._sequences: dict[int, int] = {}
        self._connections: dict[int, Connection] = {}
        self._held: deque[bytes] = deque()
        self._held_bytes = self._in_parcel = 0
        self._answers: deque[bytes] = deque(maxlen=16)

    @property
    def held(self) -> int:
        """The number of batches not yet acknowledged."""
        return len(self._held)

    @property
    def full(self) -> bool:
        """Whether the hub is far behind, or the spool at its bound."""
        return self._held_bytes > MAX_HELD_BYTES or len(self._held) > MAX_HELD_BATCHES

    def begin(self, recording: Recording) -> int:
        """The stream for a new connection of a live camera."""
        stream = new_stream()
        self._connections[stream] = Connection(
            recording.camera, recording.location, recording.started_at or 0
        )
        return stream

    def send(self, stream: int, batch: Batch) -> None:
        sequence = self._sequences[stream] = self._sequences.get(stream, 0) + 1
        delivery = msgpack.encode(
            Delivery(stream, sequence, self._fingerprint, batch, self._connections.get(stream))
        )
        if len(delivery) > MAX_MESSAGE_BYTES - 1024:
            raise ValueError(
                f"A batch of {len(delivery):,} bytes is over the limit of {MAX_MESSAGE_BYTES:,}. "
                "Use a matcher with shorter vectors."
            )
        if batch.final:
            del self._sequences[stream]
            self._connections.pop(stream, None)
        self._held.append(delivery)
        self._held_bytes += len(delivery)
        self._exchange()

    def report(self, payload: bytes) -> None:
        self._line.report(Report(payload))

    def pump(self, timeout: float = 0) -> list[bytes]:
        """Keep the batches moving, and return the hub's answers to reports."""
        self._exchange(timeout)
        return [self._answers.popleft() for _ in range(len(self._answers))]

    def flush(self, leave: int = 0) -> None:
        """Wait until all but that many batches are acknowledged."""
        while len(self._held) > leave:
            self._exchange(timeout=0.2)

    def _exchange(self, timeout: float = 0) -> None:
        self._on_use()
        for message in self._line.receive(timeout):
            match message:
                case Report():
                    self._answers.append(message.payload)
                case Receipt():
                    for _ in range(self._in_parcel):
                        self._held_bytes -= len(self._held.popleft())
                case Refusal():
                    raise ValueError(message.reason)
        if self._held and not self._line.busy:
            parcel = fill_parcel(self._held)
            self._in_parcel = len(parcel.deliveries)
            self._line.request(parcel)
