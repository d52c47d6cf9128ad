"""`retrace worker`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.options import FpsOption
from deploy.commands.sources import (
    INTERRUPTED,
    SourcesArgument,
    StartOption,
    WorkersOption,
    read_sources,
    read_start,
)
from deploy.terminal import JsonFlag, print_json, progress, say


def worker(
    hub: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where `retrace run` listens.")],
    key: Annotated[
        Path,
        typer.Option(metavar="FILE", envvar="RETRACE_KEY", help="From `retrace key add`."),
    ],
    sources: SourcesArgument = None,
    cameras: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="[cameras.NAME] tables, as in site.toml."),
    ] = None,
    fps: FpsOption = None,
    start: StartOption = None,
    workers: WorkersOption = None,
    spool: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where batches wait. Default: under ~/.local/state/retrace."
        ),
    ] = None,
    spool_mb: Annotated[
        float, typer.Option(min=0, max=1e9, help="The spool's bound, in megabytes.")
    ] = 1000,
    as_json: JsonFlag = False,
) -> None:
    """Run cameras or files here, for a site on another machine."""
    import threading

    from pipeline.relay.running import run_worker

    with progress("Batches delivered") as report:
        result = run_worker(
            hub,
            key,
            read_sources(sources, fps),
            cameras=cameras,
            start=read_start(start),
            workers=workers,
            spool=spool,
            spool_megabytes=spool_mb,
            progress=report,
            stop=threading.Event(),
        )
    if as_json:
        print_json(asdict(result))
    else:
        say(f"The hub has {result.delivered} more batches.")
        if result.waiting:
            say(f"{result.waiting} wait in {result.spool}; the next start delivers them.")
    if not result.finished:
        raise typer.Exit(INTERRUPTED)
