"""Which records train, and which are ranked against which."""

from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import DISTRACTOR, Dataset, Records
from benchmark.splits.partitions import find_partition, read_partition
from benchmark.splits.split import Split, Trial, encode_splits, read_split_file
from benchmark.splits.trials import RULES, draw_test_people, split_by_people, split_by_roles

__all__ = ["Split", "Trial", "encode_splits", "make_splits"]


def make_splits(
    dataset: Dataset, partition: str | Path | None = None, *, seed: int = 0, official: bool = True
) -> tuple[list[Split], str]:
    """The splits of a dataset, and a few words on where they came from.

    They are those of the file `partition` (MAT, or our JSON); else, if `official`, the authors'
    wherever they can be found; else drawn from `seed`.
    """
    path = Path(partition).expanduser() if partition else None
    if path is None and official:
        path = find_partition(dataset)
    if path is None:
        splits, origin = _from_protocol(dataset, seed, official)
    elif path.suffix.lower() == ".json":
        splits, origin = read_split_file(path, dataset.records), path.name
    else:
        splits, origin = read_partition(path, dataset, seed), path.name
    if path and dataset.protocol.trials in RULES:
        _require_unseen_probes(path, dataset, splits)
    _require_matches(dataset, splits)
    return splits, origin


def _from_protocol(dataset: Dataset, seed: int, official: bool) -> tuple[list[Split], str]:
    if dataset.protocol.trials == "roles":
        return [split_by_roles(dataset.records)], "the dataset's own split"
    if dataset.info and dataset.protocol.trials == "partition":
        raise FileNotFoundError(
            f"{dataset.info.title} needs {dataset.info.partitions[0]}, which comes with it. "
            f"Put it in {dataset.folder}, or give it as --partition."
        )
    if official and dataset.test_people:
        tested, origin = dataset.test_people, "the dataset's own test sets"
    else:
        tested, origin = draw_test_people(dataset, seed), f"drawn with seed {seed}"
    splits = [split_by_people(dataset, test, f"{seed}/{n}") for n, test in enumerate(tested)]
    return splits, origin


def _require_unseen_probes(path: Path, dataset: Dataset, splits: list[Split]) -> None:
    """Masks that were made for another order of the records put people on both sides."""
    people = dataset.records.people
    for number, split in enumerate(splits, 1):
        if any(np.isin(people[trial.probes], people[split.train]).any() for trial in split.trials):
            raise ValueError(
                f"Split {number} of {path} trains on people whom it tests, so it does not fit "
                f"{dataset.name} in {dataset.folder}. Give its own file, or use --random-splits."
            )


def _require_matches(dataset: Dataset, splits: list[Split]) -> None:
    records, rule = dataset.records, dataset.protocol.same_camera_rule
    if splits and all(
        any(_has_match(records, t, rule) for t in split.trials if not t.group) for split in splits
    ):
        return
    labelled = records.people != DISTRACTOR
    visits = np.unique(np.c_[records.people, records.cameras][labelled], axis=0)
    if rule and len(visits) == len(np.unique(visits[:, 0])):
        raise ValueError(
            f"Nobody in {dataset.name} is seen by two cameras, and under the same-camera rule a "
            "match from the probe's own camera does not count. Label the cameras, or turn the "
            "rule off with --no-same-camera-rule (same_camera_rule=False in Python)."
        )
    raise ValueError(
        f"A split of {dataset.name} has no probe with a match in its gallery. It needs more people "
        "who appear at least twice, as probes and in the gallery"
        + (", in different cameras unless you give --no-same-camera-rule." if rule else ".")
    )


def _has_match(records: Records, trial: Trial, same_camera_rule: bool) -> bool:
    people, cameras = records.people[trial.gallery], records.cameras[trial.gallery]
    return any(
        np.any(
            (people == records.people[probe])
            & ((cameras != records.cameras[probe]) | (not same_camera_rule))
        )
        for probe in trial.probes
    )
