"""A trained ACF model, and its file."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from detection.acf import window
from detection.refiner import Refiner

SHIPPED_MODEL = Path(__file__).with_name("people.npz")
FORMAT = "retrace-acf-1"
MAX_BYTES = 64 << 20


@dataclass(frozen=True)
class AcfModel:
    """Complete binary trees of one depth, whose leaves add up to a window's score.

    Node i of a tree tests one cell: the window goes to child 2i + 1 if the cell's value is under
    the threshold, and to 2i + 2 otherwise.
    """

    features: np.ndarray  # (trees, nodes) uint16: indices into a flattened window
    thresholds: np.ndarray  # (trees, nodes) uint8
    leaves: np.ndarray  # (trees, nodes + 1) float32
    floors: np.ndarray  # (trees,) float32: a window is given up once its running score is lower
    box_weights: np.ndarray  # see `box_fit`
    even_score: np.ndarray  # (): the score that is reported as a confidence of 0.5
    refiner: Refiner | None = None  # with one, the trees only propose

    def save(self, path: str | Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[:-1]}
        if self.refiner:
            arrays["refiner"] = np.frombuffer(self.refiner.network, np.uint8)
        with Path(path).open("wb") as file:  # given a name, NumPy would add ".npz" to it
            np.savez_compressed(file, format=FORMAT, **arrays)

    @classmethod
    def load(cls, path: str | Path = SHIPPED_MODEL) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
            with np.load(path) as file:
                if file["format"] != FORMAT:
                    raise ValueError(f"its format is {file['format']}, not {FORMAT}")
                arrays = {field.name: file[field.name] for field in fields(cls)[:-1]}
                refiner = Refiner(file["refiner"].tobytes()) if "refiner" in file else None
            model = cls(**arrays, refiner=refiner)
            model._check_trees()
        except (KeyError, ValueError, zipfile.BadZipFile) as error:
            raise ValueError(
                f"{path} is not a detector that this version reads ({error}). "
                "Make one with `retrace train detector`."
            ) from error
        return model

    def _check_trees(self) -> None:
        # The cascade indexes without bounds checks.
        trees, nodes = self.features.shape
        shapes = self.thresholds.shape, self.leaves.shape, self.floors.shape
        if shapes != ((trees, nodes), (trees, nodes + 1), (trees,)) or nodes & (nodes + 1):
            raise ValueError("its trees are incomplete")
        if self.features.dtype != np.uint16 or self.features.max() >= window.FEATURES:
            raise ValueError("its trees read outside the window")
