"""Airport: three text files give each image's path, camera and person, in record order."""

from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.images import FileImage


def read(folder: Path) -> Listing | None:
    if not (folder / "filepath.txt").is_file():
        return None
    lines = (folder / "filepath.txt").read_text("utf-8-sig").splitlines()
    paths = [folder / line.strip().replace("\\", "/").lstrip("/") for line in lines if line.strip()]
    people, cameras = (_labels(folder / name, len(paths)) for name in ("personID.txt", "camID.txt"))
    if missing := [path for path in paths if not path.is_file()]:
        raise FileNotFoundError(
            f"{len(missing)} images of filepath.txt are missing, such as {missing[0]}; "
            "unpack the archive again."
        )
    images = [FileImage(str(path)) for path in paths]
    return Listing([Entry(*fields) for fields in zip(images, people, cameras, strict=True)])


def _labels(path: Path, count: int) -> list[int]:
    labels = np.loadtxt(path, encoding="utf-8-sig", ndmin=1).astype(int).ravel()
    if len(labels) != count:
        raise ValueError(
            f"{path} has {len(labels)} labels for the {count} lines of filepath.txt; "
            "unpack the archive again."
        )
    return labels.tolist()
