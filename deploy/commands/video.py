"""`retrace detect` and `retrace track`: one source in, MOTChallenge rows out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import FpsOption, check_rows_file, refuse_overwriting
from deploy.terminal import JsonFlag, print_json, progress, say

if TYPE_CHECKING:
    from collections.abc import Iterator

    import numpy as np

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A video or a folder of frames.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="Where to write the MOTChallenge rows.")]
MinHeight = Annotated[
    float, typer.Option(help="The smallest person, in pixels. Doubling it quarters the work.")
]
MaxHeight = Annotated[float | None, typer.Option(help="The tallest. Default: the frame's height.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="A file from `retrace train detector`, a YOLO model's .onnx file, or the name or "
        "folder of a transformers model."
    ),
]


def detect(
    source: Source,
    out: Out,
    min_height: MinHeight = 55,
    max_height: MaxHeight = None,
    model: Model = None,
    as_json: JsonFlag = False,
) -> None:
    """Detect the people in every frame."""
    from detection import load_detector
    from pipeline import Recording, detect_video, write_mot

    check_rows_file(out)
    refuse_overwriting([out], [Recording.parse(source).source, model])
    detector = load_detector(model, min_height, max_height)
    counts = {"frames": 0, "detections": 0}

    def counted(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        for rows in frames:
            counts["frames"] += 1
            counts["detections"] += len(rows)
            yield rows

    with progress("Detecting") as report:
        write_mot(out, counted(detect_video(source, detector, progress=report)))
    if as_json:
        print_json({**counts, "out": out})
    else:
        say(f"Wrote {counts['detections']} detections in {counts['frames']} frames to {out}.")


def track(
    source: Source,
    out: Out,
    detections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MOTChallenge detections to use instead.")
    ] = None,
    fps: FpsOption = None,
    render: Annotated[
        Path | None, typer.Option(metavar="VIDEO", help="Also save a video with the tracks drawn.")
    ] = None,
    min_height: MinHeight = 55,
    max_height: MaxHeight = None,
    model: Model = None,
    as_json: JsonFlag = False,
) -> None:
    """Track the people in one source."""
    from detection import load_detector
    from pipeline import Recording, render_tracks, track_video, write_mot

    check_rows_file(out)
    refuse_overwriting([out, render], [Recording.parse(source).source, detections, model])
    given = detections or load_detector(model, min_height, max_height)
    with progress("Tracking") as report:
        rows = track_video(source, given, fps, progress=report)
    write_mot(out, rows)
    if render:
        with progress("Rendering") as report:
            render_tracks(source, rows, render, fps, report)
    tracks = len(set(rows[:, 1]))
    if as_json:
        print_json({"tracks": tracks, "boxes": len(rows), "out": out, "render": render})
    else:
        say(f"Wrote {tracks} tracks to {out}" + (f" and {render}." if render else "."))
