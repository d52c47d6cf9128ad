"""The `retrace` command. Commands import their work when they run, so that help is instant."""

import logging
import signal
import sys
from typing import Annotated

import typer

from deploy.commands import bench, datasets, demo, gallery, site, speed, train_detector, video
from deploy.commands.train_embedder import train_embedder
from deploy.commands.train_matcher import train_matcher
from deploy.compiling import announcing_compilation
from deploy.terminal import NoticeHandler, notify, say

app = typer.Typer(
    help="Person re-identification on a CPU: cameras in, a searchable gallery out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
export = typer.Typer(help="Write a site's tracks in another format.", no_args_is_help=True)
train = typer.Typer(help="Train a detector, an embedder or a matcher.", no_args_is_help=True)

app.command()(announcing_compilation(demo.demo))
app.command()(site.init)
app.command()(announcing_compilation(site.run))
app.command()(gallery.tracks)
app.command()(announcing_compilation(gallery.search))
app.command()(announcing_compilation(video.detect))
app.command()(announcing_compilation(video.track))
app.command(cls=bench.BenchCommand)(announcing_compilation(bench.bench))
app.command()(datasets.datasets)
app.command()(announcing_compilation(speed.speed))
export.command("mot")(gallery.export_mot)
train.command("detector")(announcing_compilation(train_detector.train_detector))
train.command("embedder")(train_embedder)
train.command("matcher")(announcing_compilation(train_matcher))
app.add_typer(export, name="export")
app.add_typer(train, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"retrace {version('retrace-reid')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    logging.basicConfig(format="%(message)s", handlers=[NoticeHandler()])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # wind up as Ctrl-C does
    try:
        app(prog_name="retrace")
    except (ValueError, OSError) as error:
        notify(f"Error: {error}")
        sys.exit(1)
