"""What workers tell the hub about their cameras. Unlike batches, a report may be lost."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

State = Literal["connecting", "running", "overloaded", "down", "silent", "finished", "stopped"]
Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Text = Annotated[str, Meta(max_length=5000)]
Pixel = Annotated[int, Meta(ge=-100_000, le=100_000)]

COUNTERS = ("frames", "dropped", "late", "detections", "skipped_detections", "reconnects")


class CameraHealth(Struct):
    """How a camera is doing. Counts run from the start of the run; rates cover a few seconds.

    Attributes:
        source: Its address, without credentials.
        rate, detection_rate: Frames processed, and detector runs, each second.
        lag: The most seconds that a recent frame took from its arrival to being processed.
        people: How many are in view.
        frames, dropped: Frames processed, and frames that arrived but were not.
        late: Those of `frames` that took over a second.
        skipped_detections: Detector runs that were due, and left out for lack of time.
        restarts: How often its worker was replaced.
        last_frame_at: In Unix time.
        error: Why it is down, or was the last time.
    """

    camera: Text
    state: State = "connecting"
    live: bool = True
    source: Text = ""
    width: Count = 0
    height: Count = 0
    rate: Amount = 0.0
    detection_rate: Amount = 0.0
    lag: Amount = 0.0
    people: Count = 0
    frames: Count = 0
    dropped: Count = 0
    late: Count = 0
    detections: Count = 0
    skipped_detections: Count = 0
    reconnects: Count = 0
    restarts: Count = 0
    last_frame_at: Amount | None = None
    error: Text | None = None


class Snapshot(Struct):
    """A camera's latest picture, with each tracklet's box in it."""

    camera: Text
    started_at: float  # of the recording that numbers the tracklets
    jpeg: Annotated[bytes, Meta(max_length=1 << 20)]
    boxes: Annotated[dict[int, tuple[Pixel, Pixel, Pixel, Pixel]], Meta(max_length=1000)]


class Report(Struct):
    """The hub answers each with the names of those of its cameras that someone is looking at."""

    worker: Text  # new with each process, whose counts start from 0
    cameras: list[CameraHealth]
    snapshots: list[Snapshot]
