"""Standing in for the hub on a worker's machine: local workers → spool → the real hub."""

import logging
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import zmq
from msgspec import msgpack

from pipeline.camera.crops import decode_crop
from pipeline.runs.drafts import remove_drafts
from pipeline.settings import Settings
from pipeline.site import PRIVATE_FILE
from pipeline.transport.briefing import unpack_briefing
from pipeline.transport.inlet import Inlet, Peer
from pipeline.transport.line import Line
from pipeline.transport.messages import pack_vector
from pipeline.transport.protocol import (
    Briefing,
    Claim,
    Claims,
    Delivery,
    Offer,
    Parcel,
    Receipt,
    Refusal,
    Report,
    ToWorker,
    printable,
)
from pipeline.transport.sender import fill_parcel
from pipeline.transport.spool import Spool
from reid import Matcher
from reid.atomic import write_atomically

log = logging.getLogger(__name__)

ABSENT_AFTER = 5.0  # seconds
MODELS = "models"


@dataclass(frozen=True)
class Orders:
    """A briefing, unpacked."""

    matcher_file: Path
    matcher: Matcher
    fingerprint: str
    settings: Settings


@dataclass
class _Question:
    offer: Offer
    after: int  # the place in the spool that the hub must have first
    answer: Future[list[Claim | None]] = field(default_factory=Future)


class Relay:
    """A batch is acknowledged to its worker once spooled, and leaves the spool once stored.

    At the spool's bound nothing more is acknowledged, so files pause and live cameras drop frames.
    """

    def __init__(self, folder: Path, own: Settings, inlet: Inlet, spool: Spool, line: Line) -> None:
        self._folder, self._own = folder, own
        self._inlet, self._spool, self._line = inlet, spool, line
        self._unspooled: deque[tuple[Peer, Parcel]] = deque()
        self._questions: deque[_Question] = deque()
        self._in_parcel, self._heard_at = 0, time.monotonic()
        self._absent = self._overflowing = False
        self.delivered = 0
        self.orders: Orders | None = None
        remove_drafts(folder / "briefing")
        remove_drafts(folder / MODELS / "matcher.zip")
        # So that cameras need not wait for the hub. One from another version is asked for anew.
        with suppress(FileNotFoundError, ValueError):
            self._follow(msgpack.decode((folder / "briefing").read_bytes(), type=Briefing))

    @property
    def connected(self) -> bool:
        return self._line.connected

    @property
    def idle(self) -> bool:
        """Whether the hub has heard all that there is to tell."""
        return not (self._questions or self._spool.first)

    def offer(self, offer: Offer) -> Future[list[Claim | None]]:
        """Files wait their turn behind the spool, or the hub would not know how far they are."""
        self._questions.append(_Question(offer, self._spool.last if offer.files else 0))
        return self._questions[-1].answer

    def step(self, past_the_bound: bool = False) -> None:
        zmq.select([self._inlet.socket, *self._line.sockets], [], [], 0.05)
        for peer, message in self._inlet.waiting():
            if isinstance(message, Report):
                self._line.report(Report(message.payload, peer.route))
            elif isinstance(message, Parcel) and (peer, message) not in self._unspooled:
                self._unspooled.append((peer, message))
        while self._unspooled and (past_the_bound or not self._spool.full):
            peer, parcel = self._unspooled[0]
            if not self._spool.append(parcel.deliveries):
                break
            self._inlet.reply(peer, Receipt(number=parcel.number))
            self._unspooled.popleft()
        for reply in self._line.receive():
            self._take(reply)
        if not self._line.busy:
            self._ask()
        self._tell_of_changes()

    def _ask(self) -> None:
        first = self._spool.first
        if self._questions and not 0 < first <= self._questions[0].after:
            self._line.request(self._questions[0].offer)
        elif first:
            parcel = fill_parcel(map(self._up_to_date, self._spool.oldest()))
            self._in_parcel = len(parcel.deliveries)
            self._line.request(parcel)

    def _take(self, reply: ToWorker) -> None:
        match reply:
            case Report():
                self._inlet.reply(Peer(reply.route, None), reply)
            case Receipt():
                self._spool.drop_oldest(self._in_parcel)
                self.delivered += self._in_parcel
                for reason in reply.refusals:
                    log.warning(f"The hub refused a batch: {printable(reason)}")
            case Claims() if self._questions:
                self._questions.popleft().answer.set_result(reply.claims)
            case Briefing():
                self._follow(reply)
                write_atomically(self._folder / "briefing", msgpack.encode(reply), PRIVATE_FILE)
            case Refusal():
                raise ValueError(printable(reply.reason))

    def _follow(self, briefing: Briefing) -> None:
        # In a folder of their own, since an ONNX model may refer to the files beside it.
        file, settings = unpack_briefing(briefing, self._folder / MODELS, self._own)
        matcher = Matcher.load(file)
        self.orders = Orders(file, matcher, matcher.fingerprint, settings)
        self._line.edition = briefing.edition

    def _up_to_date(self, encoded: bytes) -> bytes:
        """A spooled batch may be from before the site changed its matcher."""
        delivery = msgpack.decode(encoded, type=Delivery)
        if self.orders is None or delivery.matcher == self.orders.fingerprint:
            return encoded
        crops = [crop for piece in delivery.batch.pieces for crop in piece.crops]
        vectors = self.orders.matcher.describe([decode_crop(crop.jpeg) for crop in crops])
        for crop, vector in zip(crops, vectors, strict=True):
            crop.vector = pack_vector(vector)
        delivery.matcher = self.orders.fingerprint
        return msgpack.encode(delivery)

    def _tell_of_changes(self) -> None:
        if self.connected:
            self._heard_at = time.monotonic()
        absent = time.monotonic() - self._heard_at > ABSENT_AFTER
        if absent != self._absent:
            self._absent = absent
            log.warning(
                f"The hub does not answer, or this key is another site's. Retrying; batches wait "
                f"in {self._folder}."
                if absent
                else "Reached the hub."
            )
        if self._unspooled and not self._overflowing:
            log.warning(
                f"The spool or its disk is full, at {self._spool.size / 1e6:.0f} MB. Until the hub "
                "takes more, files pause and live cameras drop frames."
            )
        self._overflowing = bool(self._unspooled or (self._overflowing and self._spool.first))
