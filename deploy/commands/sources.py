"""What `retrace run` and `retrace worker` are both given."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pipeline import Recording
    from pipeline.runs.planning import Start

INTERRUPTED = 130  # the exit status after Ctrl-C, by custom

SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCE]...",
        help="Videos, folders of frames, URLs or webcam:N, each alone or as CAMERA=SOURCE. "
        "Default: the cameras in the settings.",
    ),
]
StartOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[CAMERA=]TIME",
        help='When the files began, as in "2027-01-04 09:30". Give one, or one for each camera.',
    ),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Processes. Default: enough to fill the cores.")
]


def read_sources(sources: list[str] | None, fps: float | None) -> list[Recording]:
    from pipeline import Recording

    if fps is not None and not sources:
        raise ValueError("--fps applies to sources given here. In site.toml, set a camera's fps.")
    return [Recording.parse(source, fps) for source in sources or []]


def read_start(given: list[str] | None) -> Start | None:
    from pipeline.clock_time import parse_when

    starts = {}
    for text in given or []:
        camera, _, moment = text.rpartition("=")
        # A time of day alone would be read as a time into a recording.
        if not isinstance(start := parse_when(moment), datetime):
            raise ValueError(f'--start {text!r} has no date. Write it as in "2027-01-04 09:30".')
        starts[camera] = start
    if len(starts) < len(given or []) or ("" in starts and len(starts) > 1):
        raise ValueError("Give --start once for all cameras, or once for each, as in gate=TIME.")
    return starts.get("") or starts or None
