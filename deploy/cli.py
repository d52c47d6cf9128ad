"""The `retrace` command. Commands import their work when they run, so that help is instant."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from deploy.commands import (
    account,
    bench,
    datasets,
    demo,
    evaluate,
    export_dataset,
    export_mot,
    gallery,
    keys,
    link,
    privacy,
    serve,
    site,
    speed,
    status,
    train_detector,
    train_embedder,
    train_matcher,
    video,
    watch,
    worker,
)
from deploy.compiling import announcing_compilation
from deploy.process_title import hide_passwords
from deploy.terminal import NoticeHandler, notify, say
from pipeline import compiling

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
app.command()(site.run)
app.command()(worker.worker)
app.command()(status.status)
app.command()(serve.serve)
app.command()(gallery.tracks)
app.command()(announcing_compilation(gallery.search))
app.command()(link.link)
app.command(cls=evaluate.TruthCommand)(evaluate.label)
app.command(cls=evaluate.TruthCommand)(announcing_compilation(evaluate.evaluate))
app.command()(privacy.forget)
app.command()(privacy.audit)
app.command()(announcing_compilation(video.detect))
app.command()(announcing_compilation(video.track))
app.command(cls=bench.BenchCommand)(announcing_compilation(bench.bench))
app.command()(datasets.datasets)
app.command()(announcing_compilation(speed.speed))
export.command("mot")(export_mot.export_mot)
export.command("airport", cls=evaluate.TruthCommand)(export_dataset.export_airport)
export.command("market", cls=evaluate.TruthCommand)(export_dataset.export_market)
train.command("detector")(announcing_compilation(train_detector.train_detector))
train.command("embedder")(train_embedder.train_embedder)
train.command("matcher")(announcing_compilation(train_matcher.train_matcher))
app.add_typer(watch.app, name="watch")
app.add_typer(export, name="export")
app.add_typer(train, name="train")
app.add_typer(account.accounts, name="account")
app.add_typer(account.tokens, name="token")
app.add_typer(keys.app, name="key")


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
    hide_passwords()
    logging.basicConfig(format="%(message)s", handlers=[NoticeHandler()])
    compiling.log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # wind up as Ctrl-C does
    try:
        app(prog_name="retrace")
    except (ValueError, OSError) as error:
        notify(f"Error: {error}")
        sys.exit(1)
    finally:
        if "triton" not in sys.modules:  # PyTorch loads it, and it reports what is left as leaks
            gc.freeze()  # or Python would search every library for garbage on its way out
