import itertools
import subprocess

import numpy as np
import pytest

from pipeline import Site
from pipeline.camera.crops import encode_crop
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from reid import Matcher

NEW_YEAR = 1798761600  # 2027-01-01 00:00 UTC


class Stock:
    """Fills a site with made-up visits, through the writer's own methods."""

    def __init__(self, folder):
        self.site = Site.create(folder)
        self.site.use_matcher(Matcher("lomo", "cosine"))
        self.random = np.random.default_rng(0)
        self._numbers = itertools.count(1)

    def camera(self, gallery, name="gate"):
        return gallery.begin_connection(name, "made up", NEW_YEAR, "token")

    def piece(self, number, vectors, start, seconds=2, lefts=(0, 300), **options):
        times = np.linspace(start, start + seconds, 5)
        rows = zip(times, np.linspace(*lefts, 5), strict=True)
        path = np.array([[round(10 * time) + 1, time, left, 50, 40, 100, 1] for time, left in rows])
        crops = [
            Crop(1, time, self.random.random(), self.jpeg(), pack_vector(np.asarray(vector)))
            for time, vector in zip(
                np.linspace(start, start + seconds, len(vectors)), vectors, strict=True
            )
        ]
        return Piece(number, pack_path(path), False, crops, **options)

    def jpeg(self):
        return encode_crop(self.random.integers(0, 256, (24, 8, 3), np.uint8))

    def visit(self, gallery, vectors, camera="gate", start=0, **options):
        """Store one whole track, and return its id."""
        number = next(self._numbers)
        batch = Batch(
            1, start, [self.piece(number, np.atleast_2d(vectors), start, **options)], True
        )
        (track,) = gallery.add(self.camera(gallery, camera), batch, {number: number}, 8).changed
        return track

    def visits(self, vectors, cameras=("gate",), apart=10):
        """Store a track for each of the vectors, in the cameras by turns."""
        with self.site.writing() as gallery, gallery.transaction():
            return [
                self.visit(gallery, vector, cameras[turn % len(cameras)], turn * apart)
                for turn, vector in enumerate(vectors)
            ]


@pytest.fixture
def stock(tmp_path):
    return Stock(tmp_path / "stock")


@pytest.fixture
def check_sums():
    """Compares the sums of every camera and period with those of their crops, added up afresh."""

    def check(site):
        with site.reading() as gallery:
            tracks = [track for track in gallery.tracks() if gallery.crop_ids(track.id)]
            run = gallery.database.execute
            sums = "vector_sum, crop_count, track_count"
            stored = {
                row[:-3]: row[-3:]
                for query in (
                    f"SELECT name, {sums} FROM cameras WHERE vector_sum IS NOT NULL",
                    f"SELECT camera, timeline, number, {sums} FROM periods",
                )
                for row in run(query)
            }
            wanted = {}
            for one in tracks:
                period = one.camera, one.timeline, (one.origin + one.start) // 600
                for key in ((one.camera,), period):
                    wanted.setdefault(key, []).append(gallery.crop_vectors(one.id))
        assert stored.keys() == wanted.keys()
        for key, sets in wanted.items():
            total, crops, count = stored[key]
            assert (crops, count) == (sum(map(len, sets)), len(sets))
            assert np.frombuffer(total) == pytest.approx(np.vstack(sets).sum(0), abs=1e-3)

    return check


@pytest.fixture
def traces():
    """Gives stretches of some tracks' pictures and vectors, too long to occur by chance."""

    def collect(site, tracks):
        with site.reading() as gallery:
            sets = [gallery.crop_vectors(track) for track in tracks]
            jpegs = [gallery.jpeg(crop) for track in tracks for crop in gallery.crop_ids(track)]
        vectors = [vector for rows in sets for vector in (*rows, rows.mean(0))]
        peaks = [min(vector.argmax(), len(vector) - 8) for vector in vectors]
        numbers = [vector[at : at + 8].tobytes() for vector, at in zip(vectors, peaks, strict=True)]
        return numbers + [jpeg[-18:-2] for jpeg in jpegs]

    return collect


@pytest.fixture
def found_in():
    """Gives those of some byte strings that are anywhere in a site's files."""

    def search(site, wanted):
        # By another process: closing a file here would drop the locks that SQLite holds on it.
        files = [file for file in site.folder.rglob("*") if file.is_file()]
        content = subprocess.run(["cat", *files], capture_output=True).stdout
        return [trace for trace in wanted if trace in content]

    return search
