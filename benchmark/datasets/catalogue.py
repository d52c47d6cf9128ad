"""What is known of each dataset, read from catalogue.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

ATTRIBUTES = {
    "VV": "viewpoint variation",
    "IV": "illumination variation",
    "DE": "detection errors",
    "OCC": "occlusion",
    "BC": "background clutter",
    "RES": "low resolution",
}
ALIASES = {"market": "market1501", "duke": "dukemtmc4reid", "caviar4reid": "caviar"}

TrialRule = Literal["one-way", "both-ways", "one-per-person", "each-camera", "roles", "partition"]


class Protocol(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a dataset is split and scored; benchmark.splits.trials explains the trial rules."""

    trials: TrialRule
    multi_shot: bool = False  # all frames of one person in one camera are one record
    width: int = 64  # images are described at 128 rows by this many columns
    train_people: int | None = None  # of the full dataset; None for half
    splits: int = 10
    same_camera_rule: bool = False  # the probe's person in the probe's camera is junk
    probe_camera: int | None = None  # one side, for learners that need two views of many cameras


class DatasetInfo(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of the catalogue. Counts are of what the protocol uses, None where unknown."""

    name: str
    title: str
    citation: str
    source: str  # its authors' page
    attributes: tuple[str, ...]
    protocol: Protocol
    folders: tuple[str, ...]  # where its files may lie, besides a folder named after it
    layout: str  # an example, for messages
    terms: str = "Not recorded here; see the licence that comes with it."
    people: int | None = None
    images: int | None = None
    partitions: tuple[str, ...] = ()  # names of official partition files

    # Finding the images: a module with a `read` function, or patterns as in patterns.py.
    reader: str | None = None
    patterns: tuple[str, ...] = ()
    extra_distractors: tuple[str, ...] = ()
    shots_per_camera: int = 1  # turns the `shot` group of a pattern into a camera

    # Choosing among them.
    cameras: tuple[int, ...] = ()  # keep these cameras, and the people seen by all of them
    min_images: int = 1  # per person and camera
    last_person: int | None = None  # later numbers do not mean the same person across cameras
    distractor: int | None = None  # the person number that matches nobody
    has_cameras: bool = True
    paired_cameras: bool = False  # cameras are 10·pair + view, and only the view matters

    @property
    def mode(self) -> str:
        return "multi-shot" if self.protocol.multi_shot else "single-shot"

    def lends_name_to(self, folder_name: str) -> bool:
        family = re.sub(r"-\d+$", "", self.title)  # without a camera pair
        return _bare(family) in _bare(folder_name)


@cache
def catalogue() -> dict[str, DatasetInfo]:
    """Every dataset by name, with one entry per camera pair for WARD, SAIVT and RAiD."""
    tables = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))
    entries = []
    for name, table in tables.items():
        for variant, overrides in table.pop("variants", {"": {}}).items():
            suffix = f"-{variant}" if variant else ""
            names = {"name": name + suffix, "title": table["title"] + suffix}
            entries.append(msgspec.convert(table | overrides | names, DatasetInfo))
    return {entry.name: entry for entry in entries}


def find_info(name: str) -> DatasetInfo | None:
    """The entry called `name`, whatever its letter case and punctuation."""
    wanted = _bare(name).replace("softbio", "")
    wanted = ALIASES.get(wanted, wanted)
    return next((info for info in catalogue().values() if _bare(info.name) == wanted), None)


def _bare(name: str) -> str:
    return re.sub(r"[-_+ ]", "", name.lower())
