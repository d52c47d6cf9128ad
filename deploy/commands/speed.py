"""`retrace speed`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from deploy.terminal import JsonFlag, notify, print_json, print_table, say


def speed(
    video: Annotated[
        Path | None,
        typer.Argument(dir_okay=False, help="The clip to time. Default: a simulated one."),
    ] = None,
    cameras: Annotated[int, typer.Option(min=1, max=256, help="Cameras in the run.")] = 6,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="Video for each camera.")] = 70,
    as_json: JsonFlag = False,
) -> None:
    """Measure the detector and a whole run on this machine."""
    from deploy.speed_run import measure_speed

    if video is None:
        notify("Timing simulated footage. Give a video to time your own.")
    speeds = measure_speed(video, cameras, seconds, notify)
    if as_json:
        print_json({"video": video, "cameras": cameras, "seconds": seconds, **asdict(speeds)})
        return
    rates = {
        "Decoding alone, one core (D)": speeds.decode,
        "Detector, one core": speeds.detect,
        "Detector from 100 px, one core": speeds.detect_from_100_px,
        f"Run of {cameras} camera{'s' * (cameras > 1)}, start-up included": speeds.run,
    }
    rows = [(work, f"{rate:.0f}", f"{rate / speeds.decode:.2f} D") for work, rate in rates.items()]
    print_table(["Work", "Frames a second", "Relative"], rows)
    say(f"The run's processes held at most {speeds.run_megabytes:.0f} MB.")
