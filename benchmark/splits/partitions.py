"""Official partitions: the benchmark's masks, iLIDS-VID's and PRID's lists, and GRID's."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmark.datasets.dataset import Dataset
from benchmark.datasets.patterns import locate
from benchmark.splits.split import Split, Trial
from benchmark.splits.trials import RULES, known_people, split_by_people

PLACES = ("", "partitions", "train-test people splits", "iLIDS-VID/train-test people splits")
MASKS = ("idx_train", "idx_test", "idx_probe", "idx_gallery")


def find_partition(dataset: Dataset) -> Path | None:
    """An official partition file in the dataset's folder or beside it."""
    candidates = (
        locate(folder, str(Path(place, name)))
        for name in (dataset.info.partitions if dataset.info else ())
        for folder in (dataset.folder, *dataset.folder.parents[:2])
        for place in PLACES
    )
    return next((path for path in candidates if path.is_file()), None)


def read_partition(path: Path, dataset: Dataset, seed: int) -> list[Split]:
    from benchmark.matfiles import read_mat

    names = ["partition", "ls_set", "trainIdxAll"]
    variables = read_mat(path, names, skip=["ix_pos_pair", "ix_neg_pair"])
    if "partition" in variables:
        return [_from_masks(path, dataset, fields) for fields in variables["partition"]]
    if not variables or dataset.protocol.trials not in RULES:
        raise ValueError(
            f"{path} holds no partition of {dataset.name}: expected one of the variables "
            f"{', '.join(names)}. Give this dataset's own partition file."
        )
    people = known_people(dataset.records)
    if "ls_set" in variables:
        positions = variables["ls_set"].astype(int)
        _require_size(path, dataset, positions.shape[1], len(people), "people")
        tested = [people[row[: len(row) // 2] - 1] for row in positions]
    else:
        trained = [list(struct.values())[2].ravel() for (struct,) in variables["trainIdxAll"]]
        _require_size(path, dataset, len(np.union1d(people, trained)), len(people), "people")
        tested = [np.setdiff1d(people, numbers) for numbers in trained]
    return [split_by_people(dataset, test, f"{seed}/{n}") for n, test in enumerate(tested)]


def _from_masks(path: Path, dataset: Dataset, fields: dict[str, Any]) -> Split:
    if not set(MASKS) <= set(fields):
        raise ValueError(f"The partition in {path} lacks one of {', '.join(MASKS)}; copy it again.")
    _require_size(path, dataset, fields["idx_train"].size, len(dataset.records), "records")
    test = np.flatnonzero(fields["idx_test"])
    probes, galleries = (
        [test[mask] for mask in fields[name].astype(bool).reshape(-1, len(test))]
        for name in ("idx_probe", "idx_gallery")
    )
    trials = [Trial(*pair) for pair in zip(probes, galleries, strict=True)]
    if "cam_pairs" in fields and (fields["cam_pairs"][:, 1] == 0).any():
        # DukeMTMC4ReID. Gallery camera 0 means all the others, which is the main result.
        trials = [
            Trial(t.probes, t.gallery, len(t.probes), "camera pairs" if gallery_camera else "")
            for t, gallery_camera in zip(trials, fields["cam_pairs"][:, 1], strict=True)
        ]
    return Split(np.flatnonzero(fields["idx_train"]), trials)


def _require_size(path: Path, dataset: Dataset, theirs: int, ours: int, unit: str) -> None:
    if theirs != ours:
        raise ValueError(
            f"{path} partitions {theirs} {unit}, but {dataset.name} in {dataset.folder} has "
            f"{ours}. Complete the dataset, give its own partition file, or use --random-splits."
        )
