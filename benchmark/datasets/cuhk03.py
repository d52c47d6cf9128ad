"""CUHK03: the detected boxes of camera pairs 1 to 3, inside one HDF5 file."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.patterns import locate
from benchmark.matfiles import read_mat

PAIRS = 3
SHOTS_PER_VIEW = 5


@dataclass(frozen=True, slots=True)
class CellImage:
    path: str
    pair: int
    row: int
    column: int

    def read(self) -> np.ndarray:
        with h5py.File(self.path) as file:
            cells = file[file["detected"][()].ravel()[self.pair]]
            return np.ascontiguousarray(file[cells[self.column, self.row]][()].T)

    def content(self) -> bytes:
        return self.read().tobytes()


def read(folder: Path) -> Listing | None:
    path = locate(folder, "cuhk-03.mat")
    if not path.is_file():
        return None
    test_sets = read_mat(path, ["testsets"]).get("testsets")
    if test_sets is None or not h5py.is_hdf5(path):
        raise ValueError(f"{path} is not the version 7.3 file of the release; unpack it again.")
    entries = []
    with h5py.File(path) as file:
        for pair, cells in enumerate(file["detected"][()].ravel()[:PAIRS]):
            for (row, column), reference in np.ndenumerate(file[cells][()].T):
                if file[reference].ndim == 3:  # empty cells are not
                    person = 1000 * (pair + 1) + row + 1
                    camera = 10 * (pair + 1) + column // SHOTS_PER_VIEW + 1
                    entries.append(Entry(CellImage(str(path), pair, row, column), person, camera))
    entries.sort(key=lambda entry: entry.camera)
    return Listing(entries, [pair_and_row.astype(int) @ (1000, 1) for pair_and_row in test_sets])
