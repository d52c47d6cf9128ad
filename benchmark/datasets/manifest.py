"""A manifest: a table of images, each with its person and camera."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from benchmark.datasets.dataset import GALLERY
from benchmark.datasets.patterns import ROLE_WORDS
from benchmark.datasets.table import read_table

# Per column, the headings we accept, in order of preference.
HEADINGS = {
    "image": "path imagepath imgpath filepath image img file filename imagefile imagename",
    "person": "person personid pid identity personname subject subjectid label id",
    "camera": "camera cameraid camid cam cameraname view",
    "split": "split partition role subset set",
}
MISSING = {"", "-", "--", "?", "-1", "n/a", "#n/a", "na", "nan", "none", "null", "unknown"}
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\u200b-\u200f\ufeff]")


class LabelledImage(NamedTuple):
    path: str | None
    person: str | None  # None for a distractor
    camera: str
    role: str = ""


def read_manifest(path: Path, image_folder: Path) -> list[LabelledImage]:
    """The rows in file order. Relative image paths start from `image_folder`."""
    images = []
    first_lines: dict[str, int] = {}
    spellings: dict[tuple[str, str], str] = {}
    for line, cells in read_table(path, HEADINGS):
        try:
            image = _labelled_image(cells, image_folder)
            for column, label in (("person", image.person), ("camera", image.camera)):
                if label and (other := spellings.setdefault((column, gist(label)), label)) != label:
                    raise ValueError(
                        f"the {column} {label!r} may or may not be {other!r} of an earlier line; "
                        "spell them alike, or more differently"
                    )
            if image.path and (first := first_lines.setdefault(image.path, line)) != line:
                raise ValueError(f"{cells['image']} is also on line {first}; list it once")
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}.") from None
        images.append(image)
    if not images:
        raise ValueError(f"{path} has no rows under its header; list one image per row.")
    return images


def _labelled_image(cells: dict[str, str], image_folder: Path) -> LabelledImage:
    path = None
    if "image" in cells:
        file = image_folder / cells["image"].replace("\\", "/")
        if not file.is_file():
            raise ValueError(
                f"there is no image {cells['image']!r} in {image_folder}; correct the row, "
                "or give the images' folder as --root"
            )
        path = str(file)
    split = cells.get("split", "").lower()
    if split and split != "distractor" and split not in ROLE_WORDS:
        raise ValueError(f"the split {split!r} is not train, test, query, gallery or distractor")
    camera = _label(cells, "camera", "fill it in") if "camera" in cells else ""
    if split == "distractor":
        return LabelledImage(path, None, camera, GALLERY)
    person = _label(cells, "person", "fill it in, or write 'distractor' in a split column")
    return LabelledImage(path, person, camera, ROLE_WORDS.get(split, ""))


def _label(cells: dict[str, str], column: str, remedy: str) -> str:
    text = INVISIBLE.sub("", unicodedata.normalize("NFKC", cells[column]))
    label = " ".join(text.split())
    if label.lower() in MISSING or re.fullmatch(r"#[A-Z/0]+[!?]", label):
        raise ValueError(f"the {column} is missing ({label!r}); {remedy}")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", label):
        raise ValueError(
            f"a spreadsheet has rounded the {column} to {label}; format the column as text"
        )
    return label


def gist(label: str) -> str:
    """What is left of a label after the changes that typists and spreadsheets make."""
    number = re.fullmatch(r"'?0*(\d+?)(?:[.,]0+)?", label)
    return number[1] if number else " ".join(re.findall(r"\w+", label.casefold())) or label
