"""The console's figures: `python -m deploy.measure.console VIDEO`.

It times every route of the API on a made-up site, then what open pages cost a live run of the
video. The second part needs MediaMTX, FFmpeg and Chromium; `--cameras 0` leaves it out.
"""

import tempfile
from pathlib import Path
from statistics import median

import cv2
import typer

from deploy.measure.api_latency import route_seconds
from deploy.terminal import print_table
from pipeline.video import open_source


def main(video: Path, tracks: int = 100_000, cameras: int = 6, rounds: int = 2) -> None:
    """Time the API on a large site, and the cost of an open console. 0 leaves a part out."""
    if tracks:
        with open_source(video) as source, tempfile.TemporaryDirectory() as folder:
            bgr = cv2.cvtColor(next(iter(source)).rgb(), cv2.COLOR_RGB2BGR)
            timed = route_seconds(Path(folder), tracks, cv2.imencode(".jpg", bgr)[1].tobytes())
        slowest = sorted(timed.items(), key=lambda item: -max(item[1]))
        rows = [
            (name, round(1000 * median(all_)), round(1000 * max(all_))) for name, all_ in slowest
        ]
        print_table([f"{tracks:,} tracks", "Median, ms", "Worst, ms"], rows)
    if cameras:
        from deploy.measure.console_cost import page_costs

        costs = page_costs(video, cameras, rounds)
        table = [
            (page, *(f"{value:z.3f}" for value in row.values())) for page, row in costs.items()
        ]
        print_table(["Page", *costs["closed"]], table)


if __name__ == "__main__":
    typer.run(main)
