"""Loads a dataset of the catalogue from the folder that its authors distribute."""

from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmark.datasets.catalogue import DatasetInfo
from benchmark.datasets.dataset import DISTRACTOR, GALLERY, Dataset, Entry, Listing
from benchmark.datasets.patterns import GENERIC_PATTERN, locate, read_pattern, visible
from reid.paths import exists


def load_named(info: DatasetInfo, root: Path, extra_distractors: bool = False) -> Dataset:
    if dataset := find_named(info, root, extra_distractors):
        return dataset
    problem = f"{root} does not hold it" if root.is_dir() else f"there is no folder {root}"
    raise FileNotFoundError(f"Cannot load {info.title}: {problem}. {how_to_get(info)}")


def find_named(info: DatasetInfo, root: Path, extra_distractors: bool = False) -> Dataset | None:
    """None if the dataset is not there; an error if it is there but damaged."""
    for folder in _candidate_folders(info, root):
        listing = _read(info, folder)
        if listing and (entries := _select(info, listing.entries)):
            if extra_distractors:
                entries += _extra_distractors(info, folder)
            info = listing.info or info
            return Dataset(info.name, info.protocol, entries, folder, info, listing.test_people)
    return None


def how_to_get(info: DatasetInfo) -> str:
    return (
        f"Expected layout: {info.layout}. Give that folder or its parent as --root. "
        f"Retrace downloads no datasets; ask its authors, at {info.source}"
    )


def count_problems(dataset: Dataset) -> list[str]:
    """How a loaded dataset differs from the complete one."""
    found = dataset.counts()
    return [
        f"{found[kind]} {kind}, expected {expected}"
        for kind in ("people", "images")
        if (expected := getattr(dataset.info, kind, None)) not in (None, found[kind])
    ]


def _candidate_folders(info: DatasetInfo, root: Path) -> Iterator[Path]:
    """The usual folders under `root`, or under a child named after the dataset; then those two."""
    if not (exists(root) and root.is_dir()):
        return
    children = [Path(i.path) for i in visible(root) if info.lends_name_to(i.name) and i.is_dir()]
    for base in (*children, root):
        yield from filter(Path.is_dir, (locate(base, name) for name in info.folders))
        yield base


def _read(info: DatasetInfo, folder: Path) -> Listing | None:
    if info.reader and (listing := import_module(f"{__package__}.{info.reader}").read(folder)):
        return listing
    # The generic layout cannot say which images train and which are probes.
    generic = () if info.protocol.trials == "roles" else (GENERIC_PATTERN,)
    for pattern in (*info.patterns, *generic):
        if entries := read_pattern(folder, pattern, info.shots_per_camera):
            return Listing(entries)
    return None


def _select(info: DatasetInfo, entries: list[Entry]) -> list[Entry]:
    if not info.has_cameras:
        entries = sorted((e._replace(camera=1) for e in entries), key=lambda e: e.person)
    if info.paired_cameras:
        entries = [e._replace(camera=e.camera % 10) for e in entries]
    if info.last_person:
        entries = [e for e in entries if e.person <= info.last_person]
    if info.cameras or info.min_images > 1:
        cameras = info.cameras or (1,)
        shots = Counter((e.person, e.camera) for e in entries)
        entries = [
            e
            for e in entries
            if e.camera in cameras and all(shots[e.person, c] >= info.min_images for c in cameras)
        ]
    return [e._replace(person=DISTRACTOR) if e.person == info.distractor else e for e in entries]


def _extra_distractors(info: DatasetInfo, folder: Path) -> list[Entry]:
    if not info.extra_distractors:
        raise ValueError(f"{info.title} has no optional distractors; leave out --distractors.")
    for place in (folder, folder.parent):
        for pattern in info.extra_distractors:
            if entries := read_pattern(place, pattern):
                return [entry._replace(role=GALLERY) for entry in entries]
    raise FileNotFoundError(
        f"No distractors in {folder / 'images'}. They are a separate download: "
        "unpack them there, or leave out --distractors."
    )
