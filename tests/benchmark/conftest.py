import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

from benchmark.plugins import load_plugin
from reid.features import FEATURES
from reid.metrics import METRICS

# What a researcher's own file might hold. Calls are noted in files, so that those made in worker
# processes can be counted too.
PLUGIN = """
import os, signal
from pathlib import Path

import numpy as np

from reid.features import Feature, register_feature
from reid.metrics import Metric, register_metric

HERE = Path(__file__).parent


def note(name, line):
    with (HERE / f"{name}.log").open("a") as log:
        print(line, file=log)


class Bands(Feature):
    non_negative = True

    def describe(self, image):
        note("described", os.getpid())
        return np.ravel([band.mean(axis=(0, 1)) for band in np.array_split(image, self.strips)])


class SignedBands(Bands):
    non_negative = False


class LearnedBands(Bands):
    needs_fit = True

    def fit(self, images, y=None):
        note("fitted-on", sorted(set(y.tolist())))
        return self


class Blind(Feature):
    def describe(self, image):
        raise RuntimeError("no eyes")


class Scaled(Metric):
    def _learn(self, samples, labels):
        note("learned", os.getpid())
        self.scale_ = samples.values.std(axis=0) + 1

    def _embed(self, samples, cameras):
        return samples.values / self.scale_


class Broken(Metric):
    def _learn(self, samples, labels):
        raise ZeroDivisionError("out of luck")


class Fatal(Metric):
    def _learn(self, samples, labels):
        os.kill(os.getpid(), signal.SIGKILL)


class FatalOnce(Scaled):
    def _learn(self, samples, labels):
        try:
            (HERE / "killed").touch(exist_ok=False)
        except FileExistsError:
            return super()._learn(samples, labels)
        os.kill(os.getpid(), signal.SIGKILL)


for feature in (Bands, SignedBands, LearnedBands, Blind):
    register_feature(feature.__name__, feature)
for metric in (Scaled, Broken, Fatal, FatalOnce):
    register_metric(metric.__name__, metric)
"""


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Loads the plugin for one test, and gives the lines that it has noted under a name."""
    for registry in (FEATURES, METRICS):
        monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    (tmp_path / "plugin.py").write_text(PLUGIN)
    load_plugin(tmp_path / "plugin.py")

    def noted(name):
        log = tmp_path / f"{name}.log"
        return log.read_text().splitlines() if log.exists() else []

    return noted


@pytest.fixture
def draw():
    """Writes a small picture in a person's own colours, with the litter of real folders."""
    noise = np.random.default_rng(0)

    def write(path, person=0, spread=0):
        clothes = np.random.default_rng(person).uniform(40, 215, (4, 1, 3))
        pixels = (clothes + noise.normal(0, spread, (4, 1, 3))).clip(0, 255).astype(np.uint8)
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
            for name in ("Thumbs.db", ".DS_Store", f"._{path.name}"):
                (path.parent / name).write_bytes(b"litter")
                (path.parent.parent / name).write_bytes(b"litter")
        Image.fromarray(pixels.repeat(4, axis=0).repeat(8, axis=1)).save(path)
        return path

    return write


@pytest.fixture
def own_folder(tmp_path, draw):
    """Sixteen people, twice in each of two cameras, noisy enough to be sometimes confused."""
    for camera in ("door", "yard"):
        for person in range(16):
            for shot in range(2):
                draw(tmp_path / "site" / camera / f"p{person:02}" / f"{shot}.png", person, 40)
    return tmp_path / "site"


@pytest.fixture
def save_mat():
    """Writes as MATLAB does. A list of dicts is a struct array, and any other a cell array."""

    def write(path, variables, version):
        path.parent.mkdir(parents=True, exist_ok=True)
        if version == "7.3":
            with h5py.File(path, "w", userblock_size=512) as file:
                for name, value in variables.items():
                    _write_hdf5(file, name, value)
        else:
            scipy.io.savemat(path, {name: _for_scipy(v) for name, v in variables.items()})
        return path

    return write


def _cells(items):
    cells = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        cells[0, index] = item
    return cells


def _for_scipy(value):
    if not isinstance(value, list):
        return value
    if not isinstance(value[0], dict):
        return _cells([_for_scipy(item) for item in value])
    structs = np.empty((1, len(value)), [(field, object) for field in value[0]])
    for index, struct in enumerate(value):
        structs[0, index] = tuple(struct.values())
    return structs


def _write_hdf5(group, name, value, with_class=True):
    if isinstance(value, list) and isinstance(value[0], dict):
        node = group.create_group(name)
        fields = _cells([np.frombuffer(field.encode(), "S1") for field in value[0]])[0]
        node.attrs.create("MATLAB_fields", fields, dtype=h5py.vlen_dtype(np.dtype("S1")))
        for field in value[0]:
            column = [struct[field] for struct in value]
            _write_hdf5(node, field, column if len(value) > 1 else column[0], len(value) == 1)
        return node
    value = _cells(value) if isinstance(value, list) else np.atleast_2d(value)
    if value.dtype == object:
        node = group.create_dataset(name, value.T.shape, h5py.ref_dtype)
        store = group.file.require_group("#refs#")
        for index, item in np.ndenumerate(value.T):
            node[index] = _write_hdf5(store, str(len(store)), item).ref
    elif value.size == 0:
        node = group.create_dataset(name, data=np.zeros(2, np.uint64))
        node.attrs["MATLAB_empty"] = 1
    else:
        node = group.create_dataset(
            name, data=(value.view("u1") if value.dtype == bool else value).T
        )
    if with_class:
        node.attrs["MATLAB_class"] = np.bytes_("cell" if value.dtype == object else "double")
    return node
