"""Features that the user computed elsewhere, from a .npy or MAT file."""

import re
from pathlib import Path

import numpy as np

from benchmark.datasets import DISTRACTOR, Dataset
from reid.features import Feature

SUFFIXES = (".npy", ".mat")
# The paper's code saves GOG and IDE under such names, before removing the training mean.
NEEDS_CENTRING = re.compile(r"feature_.+_(gog|ide)(?![a-z]).*", re.IGNORECASE)


class Precomputed(Feature):
    """Stands in a matcher for a file's vectors, with what the matcher needs to know of them."""

    def __init__(self, non_negative: bool, centred_length: int | None) -> None:
        self.non_negative = non_negative
        self.centred_length = centred_length

    @property
    def centred_blocks(self) -> tuple[int, ...]:
        return (self.centred_length,) if self.centred_length else ()


def load_precomputed(path: Path, dataset: Dataset) -> tuple[Precomputed, list[np.ndarray]]:
    """One (images, d) matrix, or one for each split, with rows as the user listed the images."""
    stored = _read_mat(path, dataset) if path.suffix.lower() == ".mat" else _read_npy(path)
    matrices = [_checked(path, matrix, len(dataset.entries)) for matrix in stored]
    length = matrices[0].shape[1] if NEEDS_CENTRING.fullmatch(path.stem) else None
    return Precomputed(all(matrix.min() >= 0 for matrix in matrices), length), matrices


def _read_npy(path: Path) -> list[np.ndarray]:
    try:
        return [np.lib.format.open_memmap(path, mode="r")]
    except ValueError as error:
        raise ValueError(f"{path} is not an array of numbers; write it with numpy.save.") from error


def _read_mat(path: Path, dataset: Dataset) -> list[np.ndarray]:
    from benchmark.matfiles import read_mat

    variables = read_mat(path, ["features", "personID"])
    if "features" not in variables:
        raise ValueError(f"{path} has no variable 'features'; save one, with a row per image.")
    theirs = np.ravel(variables.get("personID", []))
    if len(theirs) == len(dataset.people):
        theirs = theirs if dataset.source_rows is None else theirs[dataset.source_rows]
        pairs = np.unique(np.c_[dataset.people, theirs][dataset.people != DISTRACTOR], axis=0)
        if len(pairs) != len(np.unique(pairs[:, 0])):
            raise ValueError(
                f"The personID of {path} shows that its rows are not in the order of "
                f"{dataset.name}; sort them by camera, person and file name."
            )
    features = variables["features"]
    return features if isinstance(features, list) else [features]


def _checked(path: Path, matrix: np.ndarray, images: int) -> np.ndarray:
    matrix = np.asarray(matrix)
    if matrix.ndim != 2 or images not in matrix.shape or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"{path} holds {matrix.dtype} of shape {matrix.shape}; "
            f"give numbers with one row for each of the {images} images."
        )
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        raise ValueError(f"{path} holds NaN or infinity; replace those values.")
    return matrix if len(matrix) == images else matrix.T
