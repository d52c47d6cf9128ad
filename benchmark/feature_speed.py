"""Images per second of each feature: `python -m benchmark.feature_speed VIDEO`.

The video gives both the yardstick D and the images, which are 128×48 crops of its frames.
"""

import time
from itertools import islice
from pathlib import Path
from typing import Annotated

import av
import numpy as np
import typer

from benchmark.grid.combinations import ready_features
from benchmark.yardstick import decode_rate
from reid.features import Feature, build_feature

HEIGHT, WIDTH = 128, 48
FRAMES, CROPS_PER_FRAME = 50, 8
LEAST_SECONDS = 1.0


def crops(video: Path) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    found = []
    with av.open(str(video)) as container:
        for frame in islice(container.decode(video=0), 0, 10 * FRAMES, 10):
            height, width = max(frame.height, HEIGHT), max(frame.width, WIDTH)
            pixels = frame.to_ndarray(format="rgb24", height=height, width=width)
            corners = random.integers(
                [height - HEIGHT + 1, width - WIDTH + 1], size=(CROPS_PER_FRAME, 2)
            )
            found += [pixels[y : y + HEIGHT, x : x + WIDTH].copy() for y, x in corners]
    return found


def images_per_second(feature: Feature, images: list[np.ndarray]) -> float:
    """By the clock, over at least LEAST_SECONDS."""
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < LEAST_SECONDS:
        done += len(feature.transform(images))
    return done / (time.perf_counter() - started)


def main(video: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    yardstick, images = decode_rate(video), crops(video)
    print(f"D = {yardstick:.0f} frames/s\n")
    print("| Feature | One core | In D | All cores |\n|---|---|---|---|")
    for name in ready_features():
        feature = build_feature(name).fit(images[:100])
        feature.transform(images[:50])  # compiles, and loads what threads need
        one, every = (images_per_second(feature.set_params(n_jobs=n), images) for n in (1, None))
        cells = f"{one:,.0f} | {one / yardstick:.2f} | {every:,.0f}"
        print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
