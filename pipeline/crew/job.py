"""What a worker is told to do."""

from typing import Any, Protocol

from msgspec import Struct

from pipeline.runs.recordings import Recording
from pipeline.transport.protocol import Claim


class Job(Struct):
    """Files, each with its claim, or else live cameras, with none."""

    recordings: list[Recording]
    claims: list[Claim]
    matcher: str = ""
    settings: dict[str, Any] = {}
    threads: int = 1  # for the detector


class Ending(Struct):
    """How a worker ended. A fault that is `certain` would only happen again."""

    fault: str = "its worker stopped early"
    certain: bool = False


class Worker(Protocol):
    def ending(self) -> Ending | None:
        """None while it runs."""

    def stop(self) -> None:
        """Ask it to finish its open tracks and end."""

    def kill(self) -> None:
        """End it now, if need be, and free what it holds."""
