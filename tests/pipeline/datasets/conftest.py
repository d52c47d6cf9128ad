import csv
from collections import defaultdict
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline import Recording, Site
from pipeline.camera.crops import encode_crop
from pipeline.people import link_people
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from reid import Matcher

FPS, SECONDS = 10, 100
NOISE = np.random.default_rng(0).integers(-25, 25, (100, 40, 3))


def picture(person):
    """Someone in two colours of their own, with a texture."""
    top, bottom = np.random.default_rng(person or 0).integers(30, 226, (2, 1, 1, 3))
    return (np.concatenate([top.repeat(50, 0), bottom.repeat(50, 0)]) + NOISE).astype(np.uint8)


@pytest.fixture
def stage(tmp_path):
    """Makes a site, with its truth, from a script in place of video.

    A track is `(camera, start, person, ...)`: a tracklet of two seconds and two crops for each
    person given, where None is nobody. Tracks are numbered in the order of the script, if that is
    sorted by clip and camera. `clips` are (offset, duration).
    """
    folders, matcher = (tmp_path / f"site-{number}" for number in count()), Matcher("histlbp", "l2")

    def pieces(tracks, truth):
        numbers = count(1)
        for lane, (camera, start, *people) in tracks:
            first = None
            for step, person in enumerate(people):
                frames = (start + 2 * step) * FPS + 1 + np.arange(2 * FPS)
                path = np.array([[f, (f - 1) / FPS, 60 * lane, 20, 40, 100, 1] for f in frames])
                if person:
                    truth[camera] += [[row[0], person, *row[2:]] for row in path]
                jpeg, vector = encode_crop(picture(person)), matcher.describe([picture(person)])[0]
                crops = [Crop(int(f), t, 1, jpeg, pack_vector(vector)) for f, t in path[::FPS, :2]]
                number = next(numbers)
                first = first or number
                yield Piece(number, pack_path(path), True, crops), first

    def make(script, clips=((0, None),), started_at=None):
        site, truth = Site.create(next(folders)), defaultdict(list)
        with site.writing(matcher) as gallery:
            for offset, duration in clips:
                until = offset + (duration or SECONDS)
                for at, camera in enumerate(dict.fromkeys(track[0] for track in script)):
                    (file := tmp_path / f"{at}.mp4").write_text(camera)
                    recording = Recording(
                        camera, str(file), None, True, started_at, offset, duration
                    )
                    here = [
                        (lane, track)
                        for lane, track in enumerate(script)
                        if track[0] == camera and offset <= track[1] < until
                    ]
                    made = list(pieces(here, truth))
                    batch = Batch(until * FPS, until - 1 / FPS, [piece for piece, _ in made], True)
                    decided = {piece.tracklet: first for piece, first in made}
                    gallery.add(gallery.begin_recording(recording, SECONDS), batch, decided, 10)
        link_people(site)
        return SimpleNamespace(site=site, truth={name: np.array(truth[name]) for name in truth})

    return make


@pytest.fixture
def staged(stage):
    """People 1 to 4 cross `gate` and `hall`. 5 is only in the hall, and tracks 5 and 11 are false.

    Track 7 has two tracklets.
    """
    gate = [("gate", 10 * at, person) for at, person in enumerate([1, 2, 3, 4, None])]
    hall = [
        ("hall", 5 + 10 * at, *people)
        for at, people in enumerate([[1], [2, 2], [3], [4], [5], [None]])
    ]
    return stage(gate + hall)


@pytest.fixture
def manifest():
    def read(folder):
        with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read
