"""`retrace bench` as a Python call."""

import json
import platform
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmark.datasets import Dataset, count_problems, load_dataset
from benchmark.grid.combinations import Choices, Experiment, plan_experiments
from benchmark.grid.executors import DaskExecutor, LocalExecutor
from benchmark.grid.features import FeatureTable
from benchmark.grid.keys import default_cache, describing_code, digest, scoring_code
from benchmark.grid.results import Result, Skipped, summarise
from benchmark.grid.runner import Grid, Progress
from benchmark.grid.split_vectors import forget_vectors
from benchmark.pooling import Datasets, Pool, load_datasets
from benchmark.splits import encode_splits, make_splits
from reid.parts import BUILDERS, settings_of

LIBRARIES = ("retrace-reid", "numpy", "scipy", "numba", "scikit-learn", "pillow")


@dataclass(frozen=True)
class Run:
    """A result for each combination that could be tried, and the reason for each that could not."""

    results: list[Result]
    skipped: list[Skipped]


def run_benchmark(
    dataset: str | Path | Dataset,
    root: str | Path | None = None,
    features: Choices = "gog",
    metrics: Choices = "xqda",
    rankers: Choices = "aver",
    *,
    pca: int | Sequence[int | None] | None = None,
    strips: int | Sequence[int | None] | None = None,
    pool: Datasets = (),
    partition: str | Path | None = None,
    random_splits: bool = False,
    max_splits: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    cache_folder: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Run:
    """Score every combination of the given parts on a dataset, under that dataset's protocol.

    Args:
        dataset, root: As for `load_dataset`, or a dataset that it loaded.
        features, metrics, rankers: A name, several, or a dict of estimators by the name to report.
            "all" is every registered one but the "networks" that train on each split, "paper"
            the eight hand-crafted features, and "closed-form" the metrics that do not iterate.
            A feature may be a .npy, .mat or .onnx file, or timm:MODEL.
        pca, strips: One value, or several to sweep. None is no PCA, and the feature's own strips.
        pool: Other datasets, whose training people those networks learn from too.
        partition: A MAT or JSON file of splits. By default the authors' file is used if it lies
            beside the data and `random_splits` is off, and otherwise splits are drawn from `seed`.
        max_splits: Use only the first few, for a quick look.
        out: A folder for the report. It keeps the results of earlier runs, on any dataset.
        cache_folder: Where features and finished work are kept; by default the user's cache.
        jobs: How many local cores to use; by default all.
        scheduler: The address of a Dask scheduler to use instead.

    Example::

        run = run_benchmark("viper", "data/VIPeR", ["gog", "lomo"], "xqda")
        print([(result.label, result.rank1) for result in run.results])
    """
    if max_splits is not None and max_splits < 1:
        raise ValueError(f"Cannot score {max_splits} splits; give --splits 1 or more.")
    if seed < 0:
        raise ValueError(f"The seed {seed} is negative; give 0 or more.")
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, root)
    splits, origin = make_splits(data, partition, seed=seed, official=not random_splits)
    splits = splits[:max_splits]
    others = Pool(data, load_datasets(pool, root), seed)
    experiments, skipped = plan_experiments(
        data, features, metrics, rankers, _several(pca), _several(strips), seed, others.label
    )
    if out is not None:  # a folder that cannot be used should fail before the work, not after
        from benchmark.report import ReportFolder

        report = ReportFolder(Path(out).expanduser())

    folder = Path(cache_folder or default_cache()).expanduser().absolute()
    grid = Grid(data, splits, experiments, folder, others)
    executor = DaskExecutor(scheduler, folder, data.folder) if scheduler else LocalExecutor(jobs)
    with closing(executor):
        grid.compute(executor, progress)
    forget_vectors()

    split_file = encode_splits(splits, data.records)
    provenance = {
        "seed": seed,
        "splits": origin,
        "splits_id": digest(split_file, data.protocol.same_camera_rule, grid.images_key)[:8],
        "data_problems": count_problems(data),
        "versions": _versions(),
    }
    describe_seconds = cache(FeatureTable.describe_seconds)
    results = []
    for experiment in experiments:
        outcomes = grid.outcomes(experiment)
        if errors := [outcome for outcome in outcomes if isinstance(outcome, str)]:
            fields: dict[str, Any] = {"error": errors[0]}
        else:
            fields = summarise([outcome for outcome in outcomes if not isinstance(outcome, str)])
            fields["describe_seconds"] = describe_seconds(grid.tables[experiment][0])
        fields |= experiment.combination.identity() | provenance
        results.append(Result(**fields, settings=_settings(experiment)))
    if out is not None:
        report.add(data, split_file, results, skipped)
    return Run(results, skipped)


def _several(values: int | Sequence[int | None] | None) -> Sequence[int | None]:
    return (values or [None]) if isinstance(values, Sequence) else [values]


def _versions() -> dict[str, str]:
    code = digest(describing_code(), scoring_code())[:8]
    return {"python": platform.python_version(), "code": code} | {n: version(n) for n in LIBRARIES}


def _settings(experiment: Experiment) -> dict[str, dict[str, Any]]:
    settings = {kind: settings_of(getattr(experiment.matcher, kind)) for kind in BUILDERS}
    return json.loads(json.dumps(settings, default=str))
