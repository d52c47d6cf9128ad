"""Reads a table of labelled images, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmark.datasets.dataset import GALLERY
from benchmark.datasets.patterns import ROLE_WORDS

SEPARATORS = ",;\t|"
MAX_BYTES = 500_000_000
MAX_LINES_ABOVE_HEADER = 50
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
    for line, cells in read_table(path):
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


def read_table(
    path: Path, wanted: dict[str, str] = HEADINGS
) -> Iterator[tuple[int, dict[str, str]]]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a manifest.")
    try:
        lines = io.StringIO(path.read_text("utf-8-sig")).readlines()
        start, separator, header, columns = _find_header(path, lines, wanted)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if not any(cells) or cells == header or _is_comment(cells):
                continue
            line = start + reader.line_num
            if any(cells[len(header) :]):
                raise ValueError(
                    f"{path}, line {line}: more cells than headings; "
                    f"put quotes around values that contain {separator!r}."
                )
            cells += [""] * len(header)
            yield line, {column: cells[index] for column, index in columns.items()}
    except (UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"{path} is not UTF-8 CSV text; save it as 'CSV UTF-8'.") from error


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _find_header(
    path: Path, lines: list[str], wanted: dict[str, str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, the separator, the headings, and the columns that we use."""
    for number, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER], 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
            columns = {}
            for column, accepted in wanted.items():
                if heading := next((name for name in accepted.split() if name in headings), None):
                    if headings.count(heading) > 1:
                        raise ValueError(f"{path} has two columns called {heading}; rename one.")
                    columns[column] = headings.index(heading)
            if "person" in columns and len(columns) > 1:
                return number, separator, [cell.strip() for cell in cells], columns
    raise ValueError(
        f"{path} has no header that names its columns. Start it with: path,person,camera "
        "(and optionally split)."
    )
