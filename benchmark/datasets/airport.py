"""Airport: three text files give each image's path, camera and person, in record order.

`retrace export airport` writes the same layout, with a manifest beside it.
"""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmark.datasets.catalogue import catalogue
from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.images import FileImage
from benchmark.datasets.patterns import locate, match_paths

GENERATED = "airport-generated"
MANIFEST = "manifest.csv"


def is_export(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("filepath.txt", MANIFEST, "dataset.json"))


def read(folder: Path) -> Listing | None:
    index = locate(folder, "filepath.txt")
    if not index.is_file():
        return None
    lines = index.read_text("utf-8-sig").replace("\\", "/").splitlines()
    listed = [folder / line.strip().lstrip("/") for line in lines if line.strip()]
    # The list was written on Windows, where letter case does not matter.
    on_disk = {path.lower(): Path(path) for path, _ in match_paths(folder, "cam.+/.+/.+")}
    paths = [on_disk.get(str(path).lower(), path) for path in listed]
    people, cameras = (
        _labels(locate(folder, name), len(paths)) for name in ("personID.txt", "camID.txt")
    )
    if missing := [path for path in paths if not path.is_file()]:
        raise FileNotFoundError(
            f"{len(missing)} images of filepath.txt are missing, such as {missing[0]}; "
            "unpack the archive again."
        )
    images = [FileImage(str(path)) for path in paths]
    listing = Listing([Entry(*fields) for fields in zip(images, people, cameras, strict=True)])
    if is_export(folder):  # under its own name, so that no report sets it beside the paper's
        listing.info = replace(catalogue()["airport"], name=GENERATED, images=None)
    return listing


def _labels(path: Path, count: int) -> list[int]:
    labels = np.loadtxt(path, encoding="utf-8-sig", ndmin=1).astype(int).ravel()
    if len(labels) != count:
        raise ValueError(
            f"{path} has {len(labels)} labels for the {count} lines of filepath.txt; "
            "unpack the archive again."
        )
    return labels.tolist()
