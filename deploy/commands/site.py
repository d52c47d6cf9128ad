"""`retrace init` and `retrace run`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import FpsOption, SiteOption
from deploy.terminal import JsonFlag, print_json, print_table, progress, say

if TYPE_CHECKING:
    from pipeline import RunResult


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: JsonFlag = False) -> None:
    """Make a site, with a commented site.toml."""
    from pipeline import Site

    settings_file = Site.create(folder).settings_file
    if as_json:
        print_json({"site": folder, "settings": settings_file})
    else:
        say(f"Made {settings_file}. List your cameras there, or give them to `retrace run`.")


def run(
    site: SiteOption,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Videos or folders of frames, as PATH or CAMERA=PATH. Default: see site.toml.",
        ),
    ] = None,
    matcher: Annotated[
        Path | None,
        typer.Option(help="A file from `retrace train matcher`, for the site to use from now on."),
    ] = None,
    fps: FpsOption = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes. Default: enough to fill the cores.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find and follow the people in recordings, into a site."""
    import pipeline
    from reid import Matcher

    if fps is not None and not sources:
        raise ValueError("--fps applies to sources given here. In site.toml, set a camera's fps.")
    recordings = [pipeline.Recording.parse(source, fps) for source in sources or []]
    loaded = Matcher.load(matcher) if matcher else None
    with progress("Running") as report:
        result = pipeline.run(recordings, site, loaded, workers, report)
    if as_json:
        print_json(asdict(result))
        return
    if loaded:
        say(f"The site's matcher is {', '.join(loaded.names.values())}.")
    if result.cameras:
        print_run(result)
        say(f"To see them: retrace tracks --site {shlex.quote(str(site))} --sheet tracks.png")


def print_run(result: "RunResult") -> None:
    rows = [(camera.camera, camera.frames, camera.tracks) for camera in result.cameras]
    print_table(["Camera", "Frames", "Tracks"], rows)
    rate = result.frames / result.seconds
    say(f"{result.frames} frames in {result.seconds:.1f} s: {rate:.0f} a second.")
