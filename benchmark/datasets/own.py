"""Users' own data: a manifest, Market-style names, camera/person/image folders, or a MAT file."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmark.datasets.catalogue import Protocol, TrialRule, catalogue
from benchmark.datasets.dataset import DISTRACTOR, GALLERY, PROBE, TRAIN, Dataset, Entry
from benchmark.datasets.images import FileImage
from benchmark.datasets.manifest import LabelledImage, gist, read_manifest
from benchmark.datasets.patterns import ROLE_WORDS, match_paths

MARKET_NAME = r"(?P<person>-1|\d+)_c(?P<camera>\d+).*"
ROLE_FOLDER = f"(?P<role>{'|'.join(ROLE_WORDS)})"
CAMERA_FOLDER = re.compile(r"cam(era)?[ _-]?(\d+|[a-z])", re.IGNORECASE)


def load_own(
    source: Path, image_folder: Path | None, multi_shot: bool, same_camera_rule: bool
) -> Dataset:
    folder = source if source.is_dir() else source.parent
    if source.is_dir():
        images = _read_folder(source)
    elif source.suffix.lower() == ".mat":
        images = _read_mat_labels(source)
    else:
        images = read_manifest(source, image_folder or folder)

    roles = {image.role for image in images if image.person is not None}
    if "" in roles and len(roles) > 1:
        raise ValueError(f"{source} gives a split for some images only; give it for all or none.")
    trained = {image.person for image in images if image.role == TRAIN}
    if both := trained & {image.person for image in images if image.role != TRAIN} - {None}:
        raise ValueError(
            f"{source} has {len(both)} people both in training and in testing, such as "
            f"{min(map(str, both))!r}, which would flatter every learner. Keep each person on one "
            "side; if these are different people, label them differently."
        )
    people, cameras = _numbers(i.person for i in images), _numbers(i.camera for i in images)
    entries = [
        Entry(FileImage(i.path) if i.path else None, people[i.person], cameras[i.camera], i.role)
        for i in images
    ]
    order = sorted(
        range(len(images)),
        key=lambda i: (images[i].role, entries[i].camera, entries[i].person, images[i].path or ""),
    )
    drawn: TrialRule = "each-camera" if same_camera_rule else "one-per-person"
    protocol = Protocol(
        "roles" if PROBE in roles else drawn,
        multi_shot=multi_shot,
        same_camera_rule=same_camera_rule,
    )
    name = source.name if source.is_dir() else source.stem
    name += " (own)" * (name in catalogue())  # so that no report sets it beside published figures
    # With train and test but no queries, the test people are fixed and the trials are ours.
    tested = [
        np.unique([e.person for e in entries if e.role == GALLERY and e.person != DISTRACTOR])
    ]
    return Dataset(
        name,
        protocol,
        [entries[i] for i in order],
        folder,
        test_people=tested if roles == {TRAIN, GALLERY} else (),
        source_rows=np.array(order),
    )


def _numbers(labels: Iterable[str | None]) -> dict[str | None, int]:
    """Numbers from 1 that depend on neither the order of rows nor small changes of spelling."""
    gists = {label: gist(label) for label in set(labels) if label is not None}
    known = sorted(gists, key=lambda label: (len(gists[label]), gists[label], label))
    return {None: DISTRACTOR} | {label: number for number, label in enumerate(known, 1)}


def _read_folder(folder: Path) -> list[LabelledImage]:
    images = (
        _market_style(folder, f"{ROLE_FOLDER}/{MARKET_NAME}")
        or _market_style(folder, f"{ROLE_FOLDER}/.+/{MARKET_NAME}")
        or _market_style(folder, MARKET_NAME)
        or _nested_folders(folder)
    )
    if not images:
        raise FileNotFoundError(
            f"Found no labelled images in {folder}. Arrange them as camera/person/image.jpg, "
            "name them like 0001_c1_….jpg, or give a CSV file with the columns path,person,camera."
        )
    for labels in ({i.person for i in images if i.person}, {i.camera for i in images}):
        spellings: dict[str, str] = {}
        for label in sorted(labels):
            if (other := spellings.setdefault(gist(label), label)) != label:
                raise ValueError(
                    f"The folders {other!r} and {label!r} under {folder} may or may not mean the "
                    "same; name them alike, or more differently."
                )
    return images


def _nested_folders(folder: Path) -> list[LabelledImage]:
    """camera/person/image, unless the names show it to be person/camera or split/person."""
    pattern = "(?P<outer>.+)/(?P<inner>.+)/.*"
    found = [(path, names["outer"], names["inner"]) for path, names in match_paths(folder, pattern)]
    if all(outer.lower() in ROLE_WORDS for _, outer, _ in found):
        return [LabelledImage(p, person, "", ROLE_WORDS[role.lower()]) for p, role, person in found]
    if all(CAMERA_FOLDER.fullmatch(inner) for _, _, inner in found):
        return [LabelledImage(path, person, camera) for path, person, camera in found]
    return [LabelledImage(path, person, camera) for path, camera, person in found]


def _market_style(folder: Path, pattern: str) -> list[LabelledImage]:
    """As in Market-1501, person -1 is junk and person 0 a distractor, unless 0 trains or probes."""
    images = [
        LabelledImage(
            path,
            str(int(groups["person"])),
            str(int(groups["camera"])),
            ROLE_WORDS.get(groups.get("role", "").lower(), ""),
        )
        for path, groups in match_paths(folder, pattern)
        if groups["person"] != "-1"
    ]
    if any(image.person == "0" and image.role not in ("", GALLERY) for image in images):
        return images
    return [image._replace(person=None) if image.person == "0" else image for image in images]


def _read_mat_labels(path: Path) -> list[LabelledImage]:
    from benchmark.matfiles import read_mat

    labels = read_mat(path, ["personID", "camID"])
    if len(labels) < 2 or np.size(labels["personID"]) != np.size(labels["camID"]):
        raise ValueError(f"{path} needs the vectors personID and camID, with one value per image.")
    people, cameras = (np.ravel(labels[name]).tolist() for name in ("personID", "camID"))
    pairs = zip(people, cameras, strict=True)
    return [LabelledImage(None, None if p == DISTRACTOR else str(p), str(c)) for p, c in pairs]
