"""Finds images whose paths say who and where they are.

A pattern is one regular expression per path component, joined by "/", matched in full and in any
letter case. Its named groups are `person`, `camera`, `shot` (a running number that implies the
camera), `pair` (a camera pair whose people are numbered afresh) and `role`. Anything that is
hidden, is not an image or does not match is passed over, such as Thumbs.db.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmark.datasets.dataset import DISTRACTOR, GALLERY, PROBE, TRAIN, Entry
from benchmark.datasets.images import IMAGE_SUFFIXES, FileImage

GENERIC_PATTERN = r"cam_?(?P<camera>\d+|[ab])/(?P<person>-?\d+)/.*"
CAMERA_WORDS = {"a": 1, "b": 2, "probe": 1, "gallery": 2}
ROLE_WORDS = {
    "train": TRAIN,
    "training": TRAIN,
    "bounding_box_train": TRAIN,
    "probe": PROBE,
    "query": PROBE,
    "gallery": GALLERY,
    "test": GALLERY,
    "bounding_box_test": GALLERY,
}
ROLE_ORDER = {"": 0, TRAIN: 0, PROBE: 1, GALLERY: 2}


def visible(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder's content by name, without what operating systems leave behind."""
    with os.scandir(folder) as found:
        kept = [item for item in found if not item.name.startswith((".", "__MACOSX"))]
    return sorted(kept, key=lambda item: item.name)


def locate(folder: Path, relative: str) -> Path:
    """`folder / relative`, in the letter case that it has on disk if it is there."""
    for name in Path(relative).parts:
        alike = (item.name for item in _children(folder) if item.name.lower() == name.lower())
        folder /= name if (folder / name).exists() else next(alike, name)
    return folder


def _children(folder: Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError):  # missing, a file, or not ours to list
        yield from visible(folder)


def match_paths(
    folder: str | Path, pattern: str, suffixes: tuple[str, ...] = IMAGE_SUFFIXES
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each matching file's path and named groups."""
    first, _, rest = pattern.partition("/")
    expression = re.compile(first, re.IGNORECASE)
    for item in visible(folder):
        if not (match := expression.fullmatch(item.name)):
            continue
        if rest and item.is_dir():
            for path, groups in match_paths(item.path, rest, suffixes):
                yield path, match.groupdict() | groups
        elif not rest and item.name.lower().endswith(suffixes) and item.is_file():
            yield item.path, match.groupdict()


def read_pattern(folder: Path, pattern: str, shots_per_camera: int = 1) -> list[Entry]:
    """Entries in record order: by role, camera, person and file name."""
    # The authors' partitions follow a folder listing, in which "10" comes before "9".
    by_folder_name = pattern == GENERIC_PATTERN
    found = []
    for path, groups in match_paths(folder, pattern):
        entry = _entry(path, groups, shots_per_camera)
        person = groups["person"] if by_folder_name else entry.person
        found.append(((ROLE_ORDER[entry.role], entry.camera, person), entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def _entry(path: str, groups: dict[str, str], shots_per_camera: int) -> Entry:
    if "shot" in groups:
        camera = (int(groups["shot"]) - 1) // shots_per_camera + 1
    else:
        word = (groups.get("camera") or "1").lower()
        camera = CAMERA_WORDS.get(word) or int(word)
    pair = int(groups.get("pair", 0))
    person = int(groups.get("person", DISTRACTOR))
    role = ROLE_WORDS.get(groups.get("role", "").lower(), "")
    return Entry(FileImage(path), 1000 * pair + person, 10 * pair + camera, role)
