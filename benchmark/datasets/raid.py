"""RAiD: every image in one MAT struct, which comes as a ZIP archive cut into parts."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.images import ArrayImage
from benchmark.datasets.patterns import match_paths
from benchmark.matfiles import read_mat

PART_SUFFIXES = (".001", ".002", ".003")


def read(folder: Path) -> Listing | None:
    for path, _ in match_paths(folder, ".*", (".mat",)):
        try:
            if listing := _read_struct(Path(path)):
                return listing
        except ValueError:
            if "raid" in Path(path).name.lower():  # any other file may be someone else's
                raise
    parts = [Path(path) for path, _ in match_paths(folder, r"raid.*\.zip\.\d+", PART_SUFFIXES)]
    return _read_parts(parts) if parts else None


def _read_parts(parts: list[Path]) -> Listing | None:
    joined = io.BytesIO(b"".join(part.read_bytes() for part in parts))
    try:
        with zipfile.ZipFile(joined) as archive, tempfile.TemporaryDirectory() as scratch:
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            name = next(name for name in names if name.lower().endswith(".mat"))
            return _read_struct(Path(archive.extract(name, scratch)))
    except (zipfile.BadZipFile, NotImplementedError, StopIteration) as error:
        raise ValueError(
            f"Cannot unpack a MAT file from {parts[0]} and its other parts; "
            "copy all three again, or unpack them there yourself."
        ) from error


def _read_struct(path: Path) -> Listing | None:
    for struct in read_mat(path, ["dataset"], skip=["masks"]).get("dataset", []):
        if isinstance(struct, dict) and {"images", "personID", "cam"} <= set(struct):
            return _listing(struct["images"], struct["personID"].ravel(), struct["cam"].ravel())
    return None


def _listing(pixels: np.ndarray, people: np.ndarray, cameras: np.ndarray) -> Listing:
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * (255 if pixels.max() <= 1 else 1)).astype(np.uint8)
    order = np.lexsort((people, cameras))
    return Listing(
        [Entry(ArrayImage(pixels[..., i]), int(people[i]), int(cameras[i])) for i in order]
    )
