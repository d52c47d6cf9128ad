"""`retrace status`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from pipeline.health import CameraHealth

COLUMNS = ["Camera", "State", "Frames/s", "Lag", "Dropped", "Skipped", "Reconnects"]


def status(
    site: SiteOption,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless a run is going and all is well.")
    ] = False,
    prometheus: Annotated[
        bool, typer.Option("--prometheus", help="Print the result as Prometheus metrics.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how each camera is doing: frames dropped, and detector runs skipped."""
    import msgspec

    from pipeline.health import camera_health
    from pipeline.health.prometheus import metrics_text

    if prometheus and as_json:
        raise ValueError("Choose one of --prometheus and --json.")
    cameras = camera_health(site)
    if prometheus:
        print(metrics_text(cameras), end="")
    elif as_json:
        print_json(msgspec.to_builtins(cameras))
    else:
        _print(cameras)
    states = {health.state for health in cameras} - {"stopped"}
    if check and (not states or states & {"connecting", "down", "silent"}):
        raise typer.Exit(1)


def _print(cameras: list[CameraHealth]) -> None:
    if not cameras:
        say("The site has no cameras yet. List them in its site.toml, or see `retrace run --help`.")
        return
    print_table(COLUMNS, map(_row, cameras))
    for health in cameras:
        if health.state in ("down", "silent"):
            say(f"{health.camera} ({health.source}): {health.error}")


def _row(health: CameraHealth) -> list[object]:
    if not health.live or health.state == "stopped":
        return [health.camera, health.state]
    due = health.detections + health.skipped_detections
    return [
        health.camera,
        health.state,
        f"{health.rate:.1f}",
        f"{health.lag:.2f} s",
        f"{health.dropped / max(health.frames + health.dropped, 1):.1%}",
        f"{health.skipped_detections / max(due, 1):.1%}",
        health.reconnects,
    ]
