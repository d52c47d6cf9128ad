"""A made-up site of any size, for timing: `python -m deploy.measure.large_site DIR --tracks N`.

Its people are vectors, not pictures: each has a look of their own, each camera adds a shift that
follows the time of day, and each visit adds noise. A crop shows only two coloured blocks.
"""

import os
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import typer

from pipeline.camera.crops import encode_crop
from pipeline.mot.exporting import camera_rows
from pipeline.site import Site
from pipeline.store import GalleryWriter
from pipeline.store.labels import add_track_labels
from pipeline.store.people import Edit
from pipeline.store.sums import PERIOD_SECONDS, period_of, shift
from pipeline.transport.messages import pack_path, pack_vector

DIMENSIONS = 256
VISITS = 4  # tracks of each person, one after another
TRACKS_AT_ONCE = 20_000
OUTFITS = 64
CROPS_A_TRACK = 4  # in a labelled site
SECONDS_IN_VIEW = 6.0
SECONDS_APART = 2.5  # on average, so that a million tracks take 29 days


def make_large_site(
    folder: str | os.PathLike[str], tracks: int, cameras: int = 20, seed: int = 0
) -> Site:
    """Make a site whose live cameras have seen `tracks` tracks, the last of them just now.

    Track i, from 1, is of person (i + 3) // 4, and linked so. Each takes about 3.5 kB of disk.
    """
    site, random = Site.create(folder), np.random.default_rng(seed)
    began = time.time() - tracks * SECONDS_APART - SECONDS_IN_VIEW
    # As in a trained network, some directions vary much more than others.
    spread = (np.arange(DIMENSIONS, dtype=np.float32) + 8) ** -0.5
    shifts = spread * random.standard_normal((2, cameras, DIMENSIONS), np.float32)
    colours = random.integers(30, 226, (OUTFITS, 2, 1, 3), np.uint8)
    jpegs = [encode_crop(outfit.repeat(20, 0).repeat(16, 1)) for outfit in colours]
    with site.writing() as gallery:
        for camera in range(1, cameras + 1):
            gallery.begin_connection(f"camera-{camera:02}", "made up", began, "0")
        for first in range(0, tracks, TRACKS_AT_ONCE):
            numbers = np.arange(first, min(first + TRACKS_AT_ONCE, tracks))
            seen_by, starts = random.integers(cameras, size=len(numbers)), numbers * SECONDS_APART
            looks, noise = spread * random.standard_normal((2, len(numbers), DIMENSIONS), "f4")
            daylight = np.sin(starts * 2 * np.pi / 86400, dtype=np.float32)[:, None]
            vectors = looks[(numbers - first) // VISITS] + 0.8 * noise + spread
            vectors += shifts[0, seen_by] + 0.4 * daylight * shifts[1, seen_by]
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            with gallery.transaction():
                _insert(gallery, numbers + 1, seen_by + 1, starts, vectors, jpegs, began)
        last_frame = round(15 * (tracks * SECONDS_APART + SECONDS_IN_VIEW))
        gallery.database.execute("UPDATE recordings SET frames = ?", (last_frame,))
        gallery.tidy()
    return site


def make_labelled_site(folder: str | os.PathLike[str], tracks: int) -> Site:
    """With four 130×52 crops a track. As in Airport, a seventh are paired and a quarter false."""
    site = make_large_site(folder, tracks, cameras=6)
    noise = np.random.default_rng(0).integers(0, 256, (OUTFITS, 43, 17, 3), np.uint8)
    jpegs = [
        encode_crop(cv2.resize(one, (52, 130), interpolation=cv2.INTER_CUBIC)) for one in noise
    ]
    paired = {track: (track - 1) // VISITS for track in range(1, tracks * 14 * VISITS // 100)}
    false = dict.fromkeys(range(tracks * 3 // 4, tracks + 1))
    with site.writing() as gallery, gallery.transaction():
        gallery.database.executemany(
            "UPDATE crops SET jpeg = ? WHERE id = ?",
            [(jpegs[row // VISITS % OUTFITS], row + 1) for row in range(tracks)],
        )
        for step in range(1, CROPS_A_TRACK):
            gallery.database.execute(
                "INSERT INTO crops SELECT NULL, tracklet, track, frame + 15 * ?1, time + ?1, "
                "quality, vector, jpeg FROM crops WHERE id <= ?2",
                (step, tracks),
            )
        add_track_labels(Edit(gallery, "label", None), paired | false, "truth")
    return site


def made_up_truth(site: Site, camera: str) -> np.ndarray:
    """MOTChallenge rows that agree with a camera's tracks and people."""
    with site.reading() as gallery:
        return np.vstack([*camera_rows(gallery, camera, "person")])


def _insert(
    gallery: GalleryWriter,
    ids: np.ndarray,
    recordings: np.ndarray,
    starts: np.ndarray,
    vectors: np.ndarray,
    jpegs: list[bytes],
    began: float,
) -> None:
    """What `GalleryWriter.add` would store, many times faster."""
    rows: dict[str, list[tuple]] = defaultdict(list)
    periods = defaultdict(list)
    for row, (track, recording, start) in enumerate(
        zip(ids.tolist(), recordings.tolist(), starts.tolist(), strict=True)
    ):
        end, person = start + SECONDS_IN_VIEW, (track - 1) // VISITS + 1
        direction, lefts = ("right", (0, 600)) if track % 3 else ("left", (600, 0))
        ends = zip((start, end), lefts, strict=True)
        path = np.array([[round(15 * at) + 1, at, left, 150, 50, 130, 1] for at, left in ends])
        vector, seen = pack_vector(vectors[row]), (start, end, began + start)
        rows["tracks"].append((track, recording, *seen, 1, None, person, direction, 1, 0, 0))
        rows["track_vectors"].append((track, vector))
        rows["tracklets"].append((track, recording, track, track, *seen, 0))
        rows["sightings"].append((track, 0, began + end, 1))
        rows["paths"].append((track, track, pack_path(path)))
        picture = jpegs[person % OUTFITS]
        rows["crops"].append((track, track, track, path[0, 0], start, 1, vector, picture))
        periods[recording, (began + start) // PERIOD_SECONDS].append(row)
    database = gallery.database
    for table, values in rows.items():
        database.executemany(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(values[0]))})", values
        )
    for members in periods.values():
        tracks = ids[members].tolist()
        period = period_of(database, tracks[0])
        database.executemany(
            "UPDATE tracks SET period = ? WHERE id = ?", [(period, one) for one in tracks]
        )
        shift(database, period, (vectors[members].sum(0, np.float64), len(tracks), len(tracks)))
    database.execute("UPDATE last_person SET id = ?", (person,))


def main(folder: Path, tracks: int = 100_000, cameras: int = 20) -> None:
    """Make a site of made-up tracks, for timing."""
    make_large_site(folder, tracks, cameras)


if __name__ == "__main__":
    typer.run(main)
