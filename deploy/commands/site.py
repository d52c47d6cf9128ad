"""`retrace init` and `retrace run`."""

import json
import shlex
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import FpsOption, SiteOption
from deploy.commands.sources import (
    INTERRUPTED,
    SourcesArgument,
    StartOption,
    WorkersOption,
    read_sources,
    read_start,
)
from deploy.terminal import JsonFlag, notify, print_json, print_table, progress, say

if TYPE_CHECKING:
    from pipeline import RunResult
    from pipeline.watches import Event


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: JsonFlag = False) -> None:
    """Make a site, with a commented site.toml."""
    from pipeline import Site

    settings_file = Site.create(folder).settings_file
    if as_json:
        print_json({"site": folder, "settings": settings_file})
    else:
        say(f"Made {settings_file}. List your cameras there, or give them to `retrace run`.")


def run(
    context: typer.Context,
    site: SiteOption,
    sources: SourcesArgument = None,
    matcher: Annotated[
        Path | None,
        typer.Option(help="A file from `retrace train matcher`, for the site to use from now on."),
    ] = None,
    fps: FpsOption = None,
    start: StartOption = None,
    clips: Annotated[
        int | None,
        typer.Option(
            min=1, help="Process only this many random clips, the same intervals in every camera."
        ),
    ] = None,
    clip_seconds: Annotated[
        float | None, typer.Option(help="The length of each clip. Default: 300.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Which clips are drawn.")] = 0,
    workers: WorkersOption = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Take in `retrace worker`s there, until stopped."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Have a Dask scheduler's workers read the files."),
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve the console and API too, until stopped.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port for --serve.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find and follow the people in recordings and live cameras, into a site."""
    from pipeline.crew.launching import head_start

    if sources and not scheduler:  # before the slow imports
        context.with_resource(head_start(site, len(sources), workers))

    import threading

    import pipeline
    from pipeline.runs.clips import DEFAULT_CLIP_SECONDS
    from reid import Matcher

    if clip_seconds is not None and not clips:
        raise ValueError("--clip-seconds needs --clips, the number of clips to take.")
    if port is not None and not serve:
        raise ValueError("--port is the console's. Add --serve, or for workers use --listen.")
    loaded, stop = Matcher.load(matcher) if matcher else None, threading.Event()
    events_printed = threading.Event()

    def print_event(event: Event) -> None:
        events_printed.set()
        print(event.to_json(), flush=True)

    with ExitStack() as server:

        def start_server(opened: pipeline.Site) -> None:
            from deploy.api import serving

            notify(f"The console is at {server.enter_context(serving(opened, port=port))}")

        with progress("Running") as report:
            result = pipeline.run(
                read_sources(sources, fps),
                site,
                loaded,
                workers,
                report,
                start=read_start(start),
                clips=clips,
                clip_seconds=DEFAULT_CLIP_SECONDS if clip_seconds is None else clip_seconds,
                seed=seed,
                listen=listen,
                scheduler=scheduler,
                on_event=print_event,
                on_site=start_server if serve else None,
                stop=stop,
            )
        if as_json and events_printed.is_set():
            print(json.dumps(asdict(result)))  # so that every line is JSON
        elif as_json:
            print_json(asdict(result))
        elif loaded:
            say(f"The site's matcher is {', '.join(loaded.names.values())}.")
        if result.cameras and not as_json:
            print_run(result)
            say(f"To see them: retrace tracks --site {shlex.quote(str(site))} --sheet tracks.png")
        if serve and not stop.is_set():
            from deploy.api.server import keep_expiring

            sys.stdout.flush()
            notify("The console stays up until Ctrl-C.")
            with suppress(KeyboardInterrupt):
                keep_expiring(site)
    if not all(camera.finished for camera in result.cameras):
        raise typer.Exit(INTERRUPTED)


def print_run(result: RunResult) -> None:
    rows = [(camera.camera, camera.frames, camera.tracks) for camera in result.cameras]
    print_table(["Camera", "Frames", "Tracks"], rows)
    rate = result.frames / result.seconds
    say(f"{result.frames} frames in {result.seconds:.1f} s: {rate:.0f} a second.")
