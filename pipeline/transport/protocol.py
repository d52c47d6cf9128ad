"""What workers and the hub say to each other, as MessagePack.

A stream is one pass over one recording: a file from where it was left, or one connection of a live
camera. Its batches are numbered, and the hub stores the last number with them, so a batch that
comes twice is stored once. A worker has one request out at a time, so none overtakes another.
"""

import secrets
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

from pipeline.transport.messages import Batch

MAX_MESSAGE_BYTES = 64 << 20
MAX_BRIEFING_BYTES = 1 << 30
PARCEL_BYTES, PARCEL_BATCHES = 1 << 20, 256
MAX_FILES, MAX_PROBLEMS = 100_000, 1000

Count = Annotated[int, Meta(ge=0, le=2**62)]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Text = Annotated[str, Meta(max_length=4096, pattern=r"\A[^\x00]*\Z")]
Signature = Annotated[str, Meta(pattern=r"\A\d{1,18}:[0-9a-f]{64}\Z")]


def new_stream() -> int:
    """An id that a worker can choose while the hub is away."""
    return secrets.randbits(62)


def printable(text: str) -> str:
    """The start of a peer's text, with nothing in it that a terminal or a log would obey."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:1000])


class Connection(Struct):
    """What the hub needs to make a recording for a live stream."""

    camera: Text
    location: Text
    started_at: Seconds


class Delivery(Struct):
    stream: Count
    sequence: Count  # from 1
    matcher: Text  # the fingerprint of what made the vectors
    batch: Batch
    connection: Connection | None = None


class Footage(Struct):
    """A file on a worker's machine. The hub keeps its location as text, and never opens it."""

    stream: Count
    camera: Text
    location: Text
    signature: Signature
    seconds: Seconds
    started_at: Seconds | None
    grown_from: Signature | None = None  # what the worker sent while the file was shorter


class Claim(Struct):
    """Leave to send a file as `stream`, from after a frame a little before the last `stored`."""

    stream: Count
    stored: Count
    after_frame: Count


class Request(Struct, tag=True, kw_only=True):
    number: Count = 0
    edition: Text = ""  # of the briefing that a remote worker holds


class Parcel(Request):
    """Encoded deliveries, each read by itself so that a bad one costs no others."""

    deliveries: Annotated[list[Raw], Meta(max_length=PARCEL_BATCHES)]


class Offer(Request):
    """Files given together, to be claimed; and live cameras, to ask if the worker may run them."""

    files: Annotated[list[Footage], Meta(max_length=MAX_FILES)]
    cameras: Annotated[list[Text], Meta(max_length=MAX_FILES)] = []


class Reply(Struct, tag=True, kw_only=True):
    number: Count = 0


class Receipt(Reply):
    """Every delivery of the parcel is on disk, or else refused for one of these reasons."""

    refusals: list[str] = []


class Claims(Reply):
    """For each file offered; None where the site has all of it."""

    claims: list[Claim | None]


class Refusal(Reply):
    reason: str


class Briefing(Reply):
    """What a remote worker needs from the site. It answers any request of another edition."""

    edition: Text
    settings: dict[str, Any]
    matcher: bytes
    detector: tuple[Literal[".npz", ".onnx"], bytes] | None


class Report(Struct, tag=True):
    """Health and previews, or the hub's answer to them. It is sent once, and may be lost."""

    payload: bytes
    route: Annotated[bytes, Meta(max_length=255)] = b""  # which of a relay's workers


ToHub = Parcel | Offer | Report
ToWorker = Receipt | Claims | Refusal | Briefing | Report
