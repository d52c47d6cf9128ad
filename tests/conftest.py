import importlib.util
import os
import runpy
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _give_up(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real footage and images, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        _give_up("needs the research datasets in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def program():
    """Finds an outside program by name, where `.ci/run` installs it or on the PATH."""

    def find(name):
        installed = shutil.which(name, path=Path(sys.prefix, "programs", "bin"))
        return installed or shutil.which(name) or _give_up(f"needs the program {name}")

    return find


@pytest.fixture(scope="session")
def locked_out():
    """For a block, makes a folder someone else's. Root gives up its rights meanwhile."""

    @contextmanager
    def lock(folder):
        user = os.geteuid()
        folder.chmod(0)
        os.seteuid(user or 65534)
        try:
            yield
        finally:
            os.seteuid(user)
            folder.chmod(0o700)

    return lock


@pytest.fixture(scope="session")
def scorer(shared_data):
    """An independent scorer of detections and tracks, built on TrackEval."""
    if importlib.util.find_spec("trackeval") is None:
        _give_up("needs TrackEval: pip install --no-deps trackeval")
    return SimpleNamespace(**runpy.run_path(str(SHARED / "tools" / "score_mot.py")))


@pytest.fixture(scope="session")
def write_scene():
    """Saves the first seconds of a simulated scene as a video, and returns its path."""
    from pipeline.video import VideoWriter

    def write(path, scene, seconds, fps=15):
        with VideoWriter(path, fps, scene.size) as video:
            for frame in scene.frames(seconds, fps):
                video.write(frame.rgb())
        return path

    return write


@pytest.fixture(scope="session")
def two_cameras(tmp_path_factory, write_scene):
    """Three people cross `gate`, one after another; then `lobby`, dimmer, in the opposite order."""
    from pipeline.simulator import Lighting, Scene, Walker

    def queue(order, start, end):
        return [
            Walker(person, [(2.5 * place, start, 300), (2.5 * place + 4, end, 300)])
            for place, person in enumerate(order)
        ]

    scenes = {
        "gate": Scene(queue([1, 2, 3], -30, 670)),
        "lobby": Scene(
            queue([3, 2, 1], 670, -30), [], Lighting((0.9, 0.8, 0.7)), background="hall"
        ),
    }
    folder = tmp_path_factory.mktemp("two_cameras")
    return SimpleNamespace(
        scenes=scenes,
        videos=[write_scene(folder / f"{name}.mp4", scene, 9) for name, scene in scenes.items()],
        truth={name: scene.truth(9, 15) for name, scene in scenes.items()},
    )
