"""SAIVT-SoftBio: whole frames by subject and camera, each folder with an XML file of boxes."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from benchmark.datasets.dataset import Entry, Listing
from benchmark.datasets.images import FrameCrop
from benchmark.datasets.patterns import match_paths

BOX_FILES = r"Uncontrolled/Subject(?P<person>\d+)/Camera(?P<camera>\d+)/.*ROI\.xml"


def read(folder: Path) -> Listing | None:
    entries = [
        Entry(crop, int(names["person"]), int(names["camera"]))
        for path, names in match_paths(folder, BOX_FILES, (".xml",))
        for crop in _crops(Path(path))
    ]
    return Listing(sorted(entries, key=lambda e: (e.camera, e.person))) if entries else None


def _crops(path: Path) -> Iterator[FrameCrop]:
    try:
        boxes = {
            _frame_number(box.attrib["image"]): [round(float(box.attrib[side])) for side in "ltrb"]
            for box in ElementTree.parse(path).iterfind(".//{*}ROI")
        }
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise ValueError(
            f"{path} does not list ROI elements with image, l, t, r and b ({error}); "
            "unpack the archive again."
        ) from error
    for frame, _ in match_paths(path.parent, r".*\d\.\w+"):
        left, top, right, bottom = boxes.get(_frame_number(frame), (0, 0, 0, 0))
        if right > max(left, 0) and bottom > max(top, 0):
            yield FrameCrop(frame, (left, top, right, bottom))


def _frame_number(name: str) -> int:
    return int(re.split(r"\D", Path(name).stem)[-1])
