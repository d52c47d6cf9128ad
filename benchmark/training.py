"""`retrace train matcher` as a Python call."""

from pathlib import Path

import numpy as np

from benchmark.datasets import DISTRACTOR, Dataset, load_dataset
from benchmark.datasets.images import LazyImages
from benchmark.grid.combinations import feature_for
from benchmark.grid.runner import Progress
from benchmark.splits import make_splits
from reid import Matcher

BATCH_IMAGES = 512


def training_records(dataset: Dataset) -> np.ndarray:
    """A dataset's own training set if it has one, and otherwise all its labelled records."""
    if dataset.protocol.trials == "partition":
        return make_splits(dataset)[0][0].train
    labelled = dataset.records.people != DISTRACTOR
    training = np.char.startswith(dataset.records.roles, "train")
    return np.flatnonzero(labelled & training if training.any() else labelled)


def train_matcher(
    dataset: str | Path | Dataset,
    root: str | Path | None = None,
    feature: str = "whos",
    metric: str = "xqda",
    ranker: str = "aver",
    *,
    pca: int | None = None,
    strips: int | None = None,
    seed: int = 0,
    progress: Progress = lambda done, total: None,
) -> Matcher:
    """Fit a matcher as the benchmark does, on the `training_records` of a dataset.

    Example::

        train_matcher("labels.csv", feature="gog").save("site.matcher")
    """
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, root)
    matcher = Matcher(feature_for(data, feature, strips, seed), metric, ranker, pca or None, seed)
    if matcher.conflict:
        raise ValueError(matcher.conflict)
    if not matcher.needs_fit:
        return matcher

    records = training_records(data)
    rows = data.records.images_of(records)
    if not len(rows):
        raise ValueError(f"{data.name} has only distractors; label some people.")
    images = LazyImages([data.images[row] for row in rows])
    matcher.feature.fit(images, data.people[rows])
    batches = []
    for start in range(0, len(rows), BATCH_IMAGES):
        progress(start, len(rows))
        batches.append(matcher.feature.transform(images[start : start + BATCH_IMAGES]))
    vectors = np.concatenate(batches)
    batches.clear()

    labels = data.records.people[records], data.records.cameras[records]
    if data.protocol.multi_shot:
        sets = np.split(vectors, np.cumsum(data.records.sizes(records))[:-1])
        return matcher.fit_sets(sets, *labels)
    return matcher.fit_features(vectors, *labels)
