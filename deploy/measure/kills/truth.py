"""What a site must hold, known without the pipeline: a simulated video, and scripted batches."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from detection.boxes import iou
from pipeline import Recording
from pipeline.camera.crops import encode_crop
from pipeline.simulator import Scene, Walker
from pipeline.transport.line import Line
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector, unpack_path
from pipeline.transport.sender import Sender
from pipeline.video import VideoWriter
from reid import Matcher
from tracking.tracklets import BOX, FRAME

FPS, LOOP_SECONDS, PEOPLE = 10, 12, 3
LEAST_COVERED = 0.8  # of a visit's frames; a person half out of the picture is not detected
BATCHES_A_TRACKLET = 20

type Box = tuple[int, int]  # a track's id, and a frame in which it has a box


def write_video(path: Path, loops: int) -> np.ndarray:
    """People who cross one after another. Returns MOTChallenge rows, with an id for each visit."""
    walkers = [Walker(n + 1, [(3.5 * n, -30, 300), (3.5 * n + 5, 670, 300)]) for n in range(PEOPLE)]
    scene = Scene(walkers)
    pictures = [frame.rgb() for frame in scene.frames(LOOP_SECONDS, FPS)]
    with VideoWriter(path, FPS, scene.size) as video:
        for picture in pictures * loops:
            video.write(picture)
    rows, shift = scene.truth(LOOP_SECONDS, FPS), np.array([len(pictures), PEOPLE, 0, 0, 0, 0, 0])
    return np.concatenate([rows[rows[:, 6] > 0] + loop * shift for loop in range(loops)])


@contextmanager
def plain_sql(site: Path) -> Iterator[sqlite3.Connection]:
    address = f"{(site / 'gallery.sqlite').resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, timeout=30, uri=True)) as database:
        yield database


def stored_paths(site: Path, camera: str) -> list[tuple[int | None, np.ndarray]]:
    """Every piece of path that a camera has, with its track if that is decided."""
    query = (
        "SELECT track, rows FROM paths JOIN tracklets ON tracklets.id = tracklet "
        "JOIN recordings ON recordings.id = recording WHERE camera = ?"
    )
    with plain_sql(site) as database:
        return [(track, unpack_path(rows)) for track, rows in database.execute(query, (camera,))]


def stored_boxes(site: Path, camera: str) -> Counter[Box]:
    paths = stored_paths(site, camera)
    return Counter((track, int(row[FRAME])) for track, path in paths if track for row in path)


def score_visits(site: Path, camera: str, truth: np.ndarray) -> tuple[int, int]:
    """The visits that no track covers, and the tracks or boxes that repeat another."""
    frames: dict[tuple[int, int | None], set[int]] = {}  # by visit and track
    for track, path in stored_paths(site, camera):
        for row in path:
            there = truth[truth[:, 0] == row[FRAME]]
            for visit in there[iou(row[None, BOX], there[:, 2:6])[0] > 0.4, 1]:
                frames.setdefault((int(visit), track), set()).add(int(row[FRAME]))
    lost = repeated = 0
    for visit, length in Counter(truth[:, 1].astype(int).tolist()).items():
        found = [seen for (whose, _), seen in frames.items() if whose == visit]
        lost += sum(map(len, found)) < LEAST_COVERED * length
        repeated += max(len(found) - 1, 0)
    return lost, repeated + sum(times - 1 for times in stored_boxes(site, camera).values())


class Witness:
    """A live camera with a script: batch n has the one box of frame n. It sees every receipt."""

    def __init__(self, camera: str, line: Line, matcher: Matcher) -> None:
        self.camera, self._sender, self._sent = camera, Sender(line, matcher.fingerprint), 0
        self._stream = self._sender.begin(Recording(camera, "rtsp://witness", started_at=1e9))
        self._picture = np.random.default_rng(0).integers(0, 256, (48, 16, 3), np.uint8)
        self._vector = pack_vector(matcher.describe([self._picture])[0])

    @property
    def acknowledged(self) -> int:
        return self._sent - self._sender.held

    def speak(self) -> None:
        self._sender.pump()
        if self._sender.held >= BATCHES_A_TRACKLET:
            return
        tracklet, age = divmod(self._sent, BATCHES_A_TRACKLET)
        frame = self._sent = self._sent + 1
        path = pack_path(np.array([[frame, frame / 2, 9 * age, 0, 40, 100, 0.9]]))
        crops = [] if age else [Crop(frame, frame / 2, 1, encode_crop(self._picture), self._vector)]
        piece = Piece(tracklet + 1, path, age == BATCHES_A_TRACKLET - 1, crops)
        self._sender.send(self._stream, Batch(frame, frame / 2, [piece]))

    def score(self, site: Path) -> tuple[set[int], int]:
        """The acknowledged batches that the site lacks, and how many it has more than once."""
        paths = stored_paths(site, self.camera)
        stored = Counter(int(frame) for _, path in paths for frame in path[:, FRAME])
        return set(range(1, self.acknowledged + 1)) - stored.keys(), stored.total() - len(stored)
