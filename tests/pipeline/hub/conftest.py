import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from deploy.measure.kills.truth import write_video
from pipeline import Site, run
from pipeline.camera.crops import encode_crop
from pipeline.keys import make_key
from pipeline.transport.control import has_hub
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from reid import Matcher


@pytest.fixture(scope="session")
def matcher():
    """Quick to load, and small to send."""
    return Matcher("histlbp", "cosine")


@pytest.fixture
def site(tmp_path, matcher):
    site = Site.create(tmp_path / "site")
    site.settings_file.write_text("[detection]\nmin_height = 120\n")
    site.use_matcher(matcher)
    return site


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    """Twelve seconds at 10 frames a second, in which three people cross."""
    video = tmp_path_factory.mktemp("walk") / "walk.mp4"
    return SimpleNamespace(video=video, truth=write_video(video, loops=1), frames=120)


@pytest.fixture(scope="session")
def long_walk(tmp_path_factory):
    """Longer than a worker can get ahead of its hub."""
    video = tmp_path_factory.mktemp("walk") / "walk.mp4"
    return SimpleNamespace(video=video, truth=write_video(video, loops=5), frames=600)


@pytest.fixture(scope="session")
def standing(matcher):
    """Makes the batch of second n, in which the given tracklets stand at the given x."""
    picture = np.random.default_rng(0).integers(0, 256, (48, 16, 3), np.uint8)
    jpeg, vector = encode_crop(picture), pack_vector(matcher.describe([picture])[0])

    def batch(second, places=None, final=False):
        frames = np.arange(10 * second - 9, 10 * second + 1)
        pieces = []
        for tracklet, x in ({1: 100} if places is None else places).items():
            path = np.array([[frame, frame / 10, x, 50, 40, 100, 0.9] for frame in frames])
            crop = Crop(10 * second, second, 1.0, jpeg, vector)
            pieces.append(Piece(tracklet, pack_path(path), final, [crop]))
        return Batch(10 * second, second, pieces, final)

    return batch


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def key(site, tmp_path):
    make_key(site, "annex", tmp_path / "annex.key")
    return tmp_path / "annex.key"


@pytest.fixture(scope="session")
def background():
    """Runs a call that takes `stop` on another thread, for the length of a block."""

    @contextmanager
    def running(call, *arguments, **options):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(call, *arguments, stop=stop, **options)
            try:
                yield outcome
            finally:
                stop.set()
        outcome.result()

    return running


@pytest.fixture
def listening(site, address, until, background):
    """A hub with no cameras of its own."""

    @contextmanager
    def hub():
        with background(run, [], site, listen=address) as outcome:
            until(lambda: outcome.done() or has_hub(site))
            yield outcome

    return hub
