"""What false detections and broken tracklets cost, on a set from `retrace export airport`.

The paper's protocol ranks single images, to which tracking makes no difference. So the ablations
rank sets of images: each tracklet as the tracker left it, or joined with the same person's others
in that camera and clip. Each is scored with the false detections and without. The gap between the
first and the last bounds what a better detector and tracker would gain by curing those two faults.

So that the four compare, all train on the same tracklets, and all have a probe for each tracklet:
when joined, it searches with its whole set.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, cast

import msgspec
import numpy as np

from benchmark.datasets import Dataset, load_dataset
from benchmark.datasets.airport import GENERATED, MANIFEST
from benchmark.datasets.dataset import Records
from benchmark.datasets.images import FileImage
from benchmark.datasets.table import read_table
from benchmark.experiment import Run, run_benchmark
from benchmark.splits import Split, Trial, encode_splits, make_splits

_COLUMNS = ("path", "person", "kind", "tracklet", "clip")


def is_generated(dataset: Dataset) -> bool:
    return dataset.name == GENERATED


def run_ablations(
    dataset: str | Path | Dataset, root: str | Path | None = None, **options: Any
) -> Run:
    """`run_benchmark` under the paper's protocol, then under each of the four ablations.

    An ablation's results have a `dataset` such as "airport-generated/joined-no-false". Images are
    described once for all of them, and `rankers` applies to the ablations only.

    Example::

        for result in run_ablations("my-dataset", features="lomo").results:
            print(result.dataset, result.rank1)
    """
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, root)
    if not is_generated(data):
        raise ValueError(
            f"{data.name} does not say which images are false or share a tracklet. "
            "Give a set from `retrace export airport`."
        )
    splits, origin = make_splits(data, options.get("partition"))
    ablated = list(ablate(data, splits))
    rankers = options.pop("rankers", "aver")
    runs = [run_benchmark(data, root, **options)]
    with TemporaryDirectory() as folder:
        options["partition"] = file = Path(folder, origin).with_suffix(".json")
        for variant, its_splits in ablated:
            file.write_bytes(encode_splits(its_splits, variant.records))
            runs.append(run_benchmark(variant, root, rankers=rankers, **options))
    return Run([r for run in runs for r in run.results], [s for run in runs for s in run.skipped])


def ablate(data: Dataset, splits: Sequence[Split]) -> Iterator[tuple[Dataset, list[Split]]]:
    """The four multi-shot versions of a generated set, each with its splits."""
    rows = _read_manifest(data)
    false = np.array([row["kind"].lower() == "false" for row in rows])
    tracklets = np.array([f"tracklet {row['tracklet']}" for row in rows])
    trained = np.isin(np.arange(len(rows)), np.concatenate([split.train for split in splits]))
    broken = _grouped(data, tracklets)
    joined = _grouped(data, np.where(trained, tracklets, [f"clip {row['clip']}" for row in rows]))
    for name, variant in {"broken": broken, "joined": joined}.items():
        for suffix, kept in {"": np.ones_like(false), "-no-false": ~false}.items():
            its_splits = [_as_sets(one, variant.records, broken.records, kept) for one in splits]
            yield replace(variant, name=f"{data.name}/{name}{suffix}"), its_splits


def _grouped(data: Dataset, sets: np.ndarray) -> Dataset:
    """Consecutive images form one record while their person, camera and role stay the same."""
    entries = [entry._replace(role=name) for entry, name in zip(data.entries, sets, strict=True)]
    protocol = msgspec.structs.replace(data.protocol, multi_shot=True)
    return replace(data, protocol=protocol, entries=entries)


def _as_sets(split: Split, records: Records, tracklets: Records, kept: np.ndarray) -> Split:
    def set_of_each_tracklet(images: np.ndarray) -> np.ndarray:
        firsts = np.intersect1d(images[kept[images]], tracklets.starts)
        return np.searchsorted(records.starts, firsts, "right") - 1

    trials = [
        Trial(set_of_each_tracklet(trial.probes), np.unique(set_of_each_tracklet(trial.gallery)))
        for trial in split.trials
    ]
    return Split(set_of_each_tracklet(split.train), trials)


def _read_manifest(data: Dataset) -> list[dict[str, str]]:
    """The row of each image, in whatever order a spreadsheet has left them."""
    path = data.folder / MANIFEST
    table = read_table(path, {name: name for name in _COLUMNS})
    by_name = {PurePath(row.get("path", "")).name: row for _, row in table}
    rows = []
    for name in (Path(image.path).name for image in cast(list[FileImage], data.images)):
        row = by_name.get(name, {})
        if missing := [column for column in _COLUMNS if not row.get(column)]:
            raise ValueError(
                f"{path} has been changed, and gives no {missing[0]} for {name}. "
                "Export the set again, or give --no-ablations."
            )
        rows.append(row)
    return rows
