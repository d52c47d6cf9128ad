"""Splits, and the JSON file in which they are shared."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from benchmark.datasets.dataset import Records

FORMAT = "retrace-splits-1"


@dataclass(frozen=True, eq=False)
class Trial:
    """Record numbers of the probes and of the gallery that they are ranked against."""

    probes: np.ndarray
    gallery: np.ndarray
    weight: float = 1.0  # in the mean over its group
    group: str = ""  # named groups are reported beside the main result


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray
    trials: Sequence[Trial]

    def test_records(self) -> np.ndarray:
        return np.unique(np.concatenate([np.r_[t.probes, t.gallery] for t in self.trials]))


class _StoredTrial(msgspec.Struct):
    probes: list[int]
    gallery: list[int]
    weight: float = 1.0
    group: str = ""


class _StoredSplit(msgspec.Struct):
    train: list[int]
    trials: list[_StoredTrial]


class _SplitFile(msgspec.Struct):
    format: str
    labels: str
    splits: list[_StoredSplit]


def encode_splits(splits: Sequence[Split], records: Records) -> bytes:
    """The same bytes for the same splits, on any machine."""
    stored = [
        _StoredSplit(
            split.train.tolist(),
            [
                _StoredTrial(t.probes.tolist(), t.gallery.tolist(), float(t.weight), t.group)
                for t in split.trials
            ],
        )
        for split in splits
    ]
    return msgspec.json.encode(_SplitFile(FORMAT, labels_digest(records), stored)) + b"\n"


def read_split_file(path: Path, records: Records) -> list[Split]:
    remedy = "use a file from the splits folder of `retrace bench --out`"
    try:
        file = msgspec.json.decode(path.read_text("utf-8-sig"), type=_SplitFile)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is not a split file ({error}); {remedy}.") from error
    if file.format != FORMAT:
        raise ValueError(f"{path} has the format {file.format!r}, not {FORMAT!r}; {remedy}.")
    if file.labels != labels_digest(records):
        raise ValueError(f"{path} was made for other images; {remedy} on this same dataset.")

    def numbers(values: list[int]) -> np.ndarray:
        if not all(0 <= value < len(records) for value in values):
            raise ValueError(f"{path} has records outside 0 to {len(records) - 1}; {remedy}.")
        return np.array(values, int)

    return [
        Split(
            numbers(split.train),
            [Trial(numbers(t.probes), numbers(t.gallery), t.weight, t.group) for t in split.trials],
        )
        for split in file.splits
    ]


def labels_digest(records: Records) -> str:
    labels = [records.people.tolist(), records.cameras.tolist(), records.starts.tolist()]
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:16]
