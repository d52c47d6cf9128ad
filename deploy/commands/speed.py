"""`retrace speed`."""

from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.terminal import JsonFlag, notify, print_json, print_table, say

if TYPE_CHECKING:
    from deploy.accuracy_run import Accuracy
    from deploy.speed_run import Speeds
    from pipeline.evaluation.tracking import TrackingScore


def speed(
    video: Annotated[
        Path | None,
        typer.Argument(dir_okay=False, help="The clip to time. Default: a simulated one."),
    ] = None,
    cameras: Annotated[int, typer.Option(min=1, max=256, help="Cameras in each run.")] = 12,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="Video for each camera.")] = 70,
    empty: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="A clip with nobody in it. Default: a simulated one."),
    ] = None,
    sequences: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Also score each subfolder that holds video.*, gt.txt and perhaps det*.txt.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the detector and whole runs on this machine."""
    from deploy.accuracy_run import measure_accuracy
    from deploy.speed_run import measure_speed

    scores = measure_accuracy(sequences, notify) if sequences else []
    if video is None:
        notify("Timing simulated footage. Give a video to time your own.")
    speeds = measure_speed(video, cameras, seconds, notify, empty)
    if as_json:
        given = {"video": video, "cameras": cameras, "seconds": seconds}
        print_json({**given, **asdict(speeds), "accuracy": [asdict(score) for score in scores]})
        return
    if scores:
        _print_accuracy(scores)
    _print_speeds(speeds, cameras)


def _print_speeds(speeds: Speeds, cameras: int) -> None:
    rates = {
        "Decoding alone, one core (D)": speeds.decode,
        "Detector on every frame, one core": speeds.detect,
        "The same from 100 px": speeds.detect_from_100_px,
        f"Run of {cameras} camera{'s' * (cameras > 1)}, start-up included": speeds.run,
        "Decoding an empty scene, one core": speeds.empty_decode,
        "The same run of the empty scene": speeds.empty_run,
    }
    rows = [(work, f"{rate:.0f}", f"{rate / speeds.decode:.2f} D") for work, rate in rates.items()]
    print_table(["Work", "Frames a second", "Relative"], rows)
    say(
        f"The run's processes held at most {speeds.run_megabytes:.0f} MB. The empty scene ran at "
        f"{speeds.empty_run / speeds.empty_decode:.0%} of the speed of decoding it on one core."
    )


def _print_accuracy(scores: list[Accuracy]) -> None:
    def summary(tracks: list[TrackingScore]) -> str:
        if not tracks:
            return ""
        hota, idf1 = mean(one.hota for one in tracks), mean(one.idf1 for one in tracks)
        return f"{hota:.1f} / {idf1:.1f} / {sum(one.switches for one in tracks)}"

    groups = {score.sequence: [score] for score in scores} | {"Mean, and all switches": scores}
    rows = [
        (
            name,
            f"{mean(score.ap for score in group):.1f}",
            summary([score.from_pixels for score in group]),
            summary([score.from_detections for score in group if score.from_detections]),
        )
        for name, group in groups.items()
    ]
    print_table(["Sequence", "AP", "HOTA / IDF1 / switches", "On given detections"], rows)
