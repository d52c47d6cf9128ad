"""What linking a new track costs on made-up sites: `python -m deploy.measure.linking_speed`."""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from deploy.measure.large_site import SECONDS_APART, SECONDS_IN_VIEW, make_large_site
from deploy.terminal import print_table
from pipeline.people import Linker
from pipeline.people.linker import REVISED
from pipeline.site import Site
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from reid import Matcher


def time_linking(site: Site, count: int = 2 * REVISED) -> np.ndarray:
    """The CPU milliseconds to link each of `count` new tracks, of people seen a while before."""
    random, times = np.random.default_rng(0), []
    with site.writing() as gallery, gallery.transaction():
        linker = Linker(Matcher.load(site.matcher_file), site.settings)
        (newest,) = gallery.tracks(limit=1, newest_first=True)
        for step in range(1, count + 1):
            model = gallery.track(newest.id + step - int(random.integers(20, 200)))
            start, number = newest.start + step * SECONDS_APART, newest.id + step
            end = start + SECONDS_IN_VIEW
            path = np.array([[round(15 * at), at, 0, 150, 50, 130, 1] for at in (start, end)])
            (vector,) = gallery.crop_vectors(model.id)
            crop = Crop(1, start, 1, b"", pack_vector(vector + random.normal(0, 0.02, len(vector))))
            batch = Batch(round(15 * end), end, [Piece(number, pack_path(path), True, [crop])])
            stored = gallery.add(model.recording, batch, {number: number}, 8, linger=-1)
            began = time.process_time()
            linker.update(gallery, stored)
            linker.link_waiting(gallery)
            times.append(time.process_time() - began)
    return 1000 * np.array(times)


def main(tracks: Annotated[list[int] | None, typer.Argument(min=200)] = None) -> None:
    """Time the linker on sites of these sizes; a million tracks take 4 GB of disk."""
    rows = []
    for size in tracks or [1000, 1_000_000]:
        with tempfile.TemporaryDirectory() as folder:
            times = time_linking(make_large_site(Path(folder), size))
        rows.append([size, *(f"{of(times):.1f}" for of in (np.median, np.mean, np.max))])
    print_table(["Tracks", "Median ms", "Mean ms", "Most ms"], rows)


if __name__ == "__main__":
    typer.run(main)
