"""Answering workers: what each may do, and a receipt only for what is on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec import Raw, msgpack
from msgspec.structs import replace

from pipeline.hub.hub import Hub, not_allowed
from pipeline.hub.monitor import Monitor
from pipeline.runs.recordings import Recording
from pipeline.transport.inlet import Inlet, Peer
from pipeline.transport.protocol import (
    Briefing,
    Claim,
    Claims,
    Delivery,
    Footage,
    Offer,
    Parcel,
    Receipt,
    Refusal,
    Reply,
    Report,
)

_decode = msgpack.Decoder(Delivery).decode


@dataclass(frozen=True)
class _Elsewhere(Recording):
    """A file on a worker's machine, known only by what the worker says of it."""

    signed: str = ""
    grown_from: str | None = None

    @property
    def location(self) -> str:
        return self.source

    def signature(self, length: int | None = None) -> str:
        return self.signed

    def starts_with(self, signature: str) -> bool:
        return signature == self.grown_from


class Reception:
    """Serves inlets for a hub. The cameras in `reserved` are run by the hub itself."""

    def __init__(
        self,
        hub: Hub,
        monitor: Monitor,
        briefing: Briefing | None = None,
        reserved: frozenset[str] = frozenset(),
    ) -> None:
        self._hub, self._monitor, self._briefing = hub, monitor, briefing
        self._reserved = {camera.casefold() for camera in reserved}

    def serve(self, inlet: Inlet) -> None:
        """Store all that is waiting in one transaction, so that the disk is waited for once."""
        requests: list[tuple[Peer, Parcel | Offer]] = []
        for peer, message in inlet.waiting():
            if isinstance(message, Report):
                self._answer_report(inlet, peer, message)
            elif peer.worker and self._briefing and message.edition != self._briefing.edition:
                inlet.reply(peer, replace(self._briefing, number=message.number))
            else:
                requests.append((peer, message))
        if not requests:
            return
        with self._hub.storing():
            replies = [self._reply(inlet, peer, request) for peer, request in requests]
        for (peer, request), reply in zip(requests, replies, strict=True):
            reply.number = request.number
            inlet.reply(peer, reply)  # type: ignore[arg-type]

    def _may_write(self, peer: Peer, camera: str) -> bool:
        if peer.worker is None:
            return True
        granted = {name.casefold() for name in peer.worker.cameras}
        name = camera.casefold()
        return name in granted if granted else name not in self._reserved

    def _answer_report(self, inlet: Inlet, peer: Peer, report: Report) -> None:
        try:
            answer = self._monitor.receive(report.payload, partial(self._may_write, peer))
        except (ValueError, RecursionError) as error:
            inlet.warn(peer, f"Its report is unusable. {error}")
        else:
            inlet.reply(peer, Report(answer, report.route))

    def _reply(self, inlet: Inlet, peer: Peer, request: Parcel | Offer) -> Reply:
        may_write = partial(self._may_write, peer)
        worker = peer.worker.name if peer.worker else None
        try:
            if isinstance(request, Offer):
                return self._take_offer(request, worker, may_write)
            outcomes = (self._deliver(one, worker, may_write) for one in request.deliveries)
            receipt = Receipt(list(dict.fromkeys(filter(None, outcomes))))
        except PermissionError as error:
            inlet.warn(peer, str(error))
            return Refusal(str(error))
        for reason in receipt.refusals:
            inlet.warn(peer, reason)
        return receipt

    def _take_offer(
        self, offer: Offer, worker: str | None, may_write: Callable[[str], bool]
    ) -> Claims | Refusal:
        for camera in (*offer.cameras, *(file.camera for file in offer.files)):
            if not may_write(camera):
                raise not_allowed(camera)
        self._hub.gallery.begin_group()
        try:
            with self._hub.gallery.transaction():
                claims = [self._claim(file, worker) for file in offer.files]
        except ValueError as error:
            return Refusal(str(error))
        self._hub.drop_replaced_streams()
        return Claims(claims)

    def _deliver(
        self, encoded: Raw, worker: str | None, may_write: Callable[[str], bool]
    ) -> str | None:
        try:
            delivery = _decode(encoded)
        except (ValueError, RecursionError) as error:
            return f"A batch is malformed: {error}."
        return self._hub.deliver(delivery, worker, may_write)

    def _claim(self, file: Footage, worker: str | None) -> Claim | None:
        # The worker's name in the source keeps it from replacing anyone else's footage.
        elsewhere = _Elsewhere(
            file.camera,
            f"{worker}:{file.location}",
            started_at=file.started_at,
            signed=file.signature,
            grown_from=file.grown_from,
        )
        recording = self._hub.gallery.begin_recording(elsewhere, file.seconds)
        return self._hub.claim(recording, file.camera, file.stream, worker) if recording else None
