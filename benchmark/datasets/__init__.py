"""The paper's datasets as their authors distribute them, and users' own labelled images."""

import logging
from pathlib import Path
from typing import Any

from benchmark.datasets.airport import is_export
from benchmark.datasets.catalogue import ATTRIBUTES, DatasetInfo, Protocol, catalogue, find_info
from benchmark.datasets.dataset import DISTRACTOR, Dataset
from benchmark.datasets.named import count_problems, find_named, how_to_get, load_named
from benchmark.datasets.own import load_own
from reid.paths import exists

__all__ = [
    "ATTRIBUTES",
    "DISTRACTOR",
    "Dataset",
    "DatasetInfo",
    "Protocol",
    "catalogue",
    "check_datasets",
    "count_problems",
    "dataset_info",
    "load_dataset",
]

logger = logging.getLogger(__name__)


def load_dataset(
    dataset: str | Path,
    root: str | Path | None = None,
    *,
    multi_shot: bool = False,
    same_camera_rule: bool = True,
    distractors: bool = False,
) -> Dataset:
    """Load a dataset of the catalogue by name, or your own data by path.

    `root` is a named dataset's folder or that folder's parent; for a manifest, it is where the
    relative paths start. `multi_shot` and `same_camera_rule` shape the protocol of your own data.
    `distractors` adds the optional 500,000 to the gallery of Market-1501.
    """
    folder = None if root is None else Path(root).expanduser().absolute()
    path = Path(dataset).expanduser()
    info = find_info(dataset) if isinstance(dataset, str) else None
    if info is None and is_export(path):
        info, folder = dataset_info("airport"), path.absolute()
    if info is None:
        if not exists(path):
            raise _unknown(dataset, "It is no file or folder either. ")
        if distractors:
            raise ValueError("--distractors is for market1501; list your own with the rest.")
        return load_own(path.resolve(), folder, multi_shot, same_camera_rule)
    if not same_camera_rule or (multi_shot and not info.protocol.multi_shot):
        raise ValueError(
            f"{info.title} has a fixed protocol; --multi-shot and --no-same-camera-rule "
            "are for your own data."
        )
    if folder is None and not path.is_dir():
        raise ValueError(f"Say where {info.title} is. {how_to_get(info)}")
    loaded = load_named(info, folder or path.absolute(), distractors)
    if not distractors and (problems := count_problems(loaded)):
        logger.warning(
            "%s in %s has %s: results will not compare with published ones.",
            *(info.title, loaded.folder, " and ".join(problems)),
        )
    return loaded


def dataset_info(name: str) -> DatasetInfo:
    """The catalogue's entry for a dataset."""
    if info := find_info(name):
        return info
    raise _unknown(name)


def check_datasets(root: str | Path, name: str | None = None) -> list[dict[str, Any]]:
    """Compare one dataset under `root`, or each that is there, with the expected counts."""
    folder = Path(root).expanduser().absolute()
    if name:
        return [_check(load_named(dataset_info(name), folder))]
    reports: list[dict[str, Any]] = []
    for info in catalogue().values():
        try:
            dataset = find_named(info, folder)
        except (OSError, ValueError) as error:  # a damaged dataset must not hide the others
            reports.append({"dataset": info.name, "folder": str(folder), "problems": [str(error)]})
            continue
        # Many datasets can share the generic layout, so a nameless search trusts only a full fit.
        if dataset and (
            not count_problems(dataset)
            or dataset.folder.name in info.folders
            or any(map(info.lends_name_to, dataset.folder.parts[-2:]))
        ):
            reports.append(_check(dataset))
    if not reports:
        raise FileNotFoundError(
            f"Found no known dataset in {folder}. Name one to see the layout that it needs."
        )
    return reports


def _check(dataset: Dataset) -> dict[str, Any]:
    place = {"dataset": dataset.name, "folder": str(dataset.folder)}
    return place | dataset.counts() | {"problems": count_problems(dataset)}


def _unknown(name: str | Path, detail: str = "") -> ValueError:
    return ValueError(f"No dataset is called {str(name)!r}. {detail}Use: {', '.join(catalogue())}.")
