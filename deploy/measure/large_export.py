"""Time the export of an Airport-sized set: `python -m deploy.measure.large_export`.

The site is made up, with four 130×52 crops a track. As in Airport, a seventh of the people are
paired and a quarter of the tracks are false.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
import typer

from deploy.measure.large_site import VISITS, make_large_site
from pipeline.camera.crops import encode_crop
from pipeline.site import Site
from pipeline.store.labels import add_track_labels
from pipeline.store.people import Edit

CROPS_A_TRACK = 4


def make_labelled_site(folder: Path, tracks: int) -> Site:
    site = make_large_site(folder, tracks, cameras=6)
    noise = np.random.default_rng(0).integers(0, 256, (43, 17, 3), np.uint8)
    jpeg = encode_crop(cv2.resize(noise, (52, 130), interpolation=cv2.INTER_CUBIC))
    paired = {track: (track - 1) // VISITS for track in range(1, tracks * 14 * VISITS // 100)}
    false = dict.fromkeys(range(tracks * 3 // 4, tracks + 1))
    with site.writing() as gallery, gallery.transaction():
        gallery.database.execute("UPDATE crops SET jpeg = ?", (jpeg,))
        for step in range(1, CROPS_A_TRACK):
            gallery.database.execute(
                "INSERT INTO crops SELECT NULL, tracklet, track, frame + 15 * ?1, time + ?1, "
                "quality, vector, jpeg FROM crops WHERE id <= ?2",
                (step, tracks),
            )
        gallery.database.execute("UPDATE recordings SET frames = (SELECT max(frame) FROM crops)")
        add_track_labels(Edit(gallery, "label", None), paired | false, "truth")
    return site


def main(tracks: int = 10_000, layout: str = "airport") -> None:
    """Print the time and the peak memory of the whole `retrace export` command."""
    with TemporaryDirectory() as folder:
        site = make_labelled_site(Path(folder, "site"), tracks)
        options = ["--site", str(site.folder), "--out", str(Path(folder, "dataset"))]
        began, peak, busy = time.perf_counter(), 0, 0.0
        export = psutil.Popen([sys.executable, "-m", "deploy", "export", layout, *options])
        while export.poll() is None:
            peak, busy = max(peak, export.memory_info().rss), sum(export.cpu_times()[:2])
            time.sleep(0.05)
        seconds = time.perf_counter() - began
    if export.returncode:
        raise subprocess.CalledProcessError(export.returncode, export.args)
    print(
        f"{tracks * CROPS_A_TRACK} crops in {tracks} tracks: {seconds:.1f} s "
        f"({busy:.1f} s of CPU), at most {peak / 1e6:.0f} MB."
    )


if __name__ == "__main__":
    typer.run(main)
