"""Draws people, and arranges the test records into trials by a protocol's rule.

- one-way: the lowest-numbered camera probes the other.
- both-ways: each of two cameras probes one random record per person of the other.
- one-per-person: one random record per person is the gallery, and the rest probe it.
- each-camera: each camera probes all the others; trials count by their number of probes.
- roles: the data itself says what trains, what probes and what is gallery.
- partition: only the authors' partition file knows.

Distractors join every gallery. Draws order things by a hash of the seed, not by a library's random
stream, so that a seed means the same splits on every machine and under every NumPy.
"""

import hashlib
from collections.abc import Callable

import numpy as np

from benchmark.datasets.dataset import (
    DISTRACTOR,
    GALLERY,
    PROBE,
    TRAIN,
    TRAIN_AND_GALLERY,
    Dataset,
    Records,
)
from benchmark.splits.split import Split, Trial


def shuffled(values: np.ndarray, salt: str) -> np.ndarray:
    keys = [hashlib.sha256(f"{salt}/{value}".encode()).digest() for value in values.tolist()]
    return values[sorted(range(len(values)), key=keys.__getitem__)]


def known_people(records: Records) -> np.ndarray:
    return np.unique(records.people[records.people != DISTRACTOR])


def draw_test_people(dataset: Dataset, seed: int) -> list[np.ndarray]:
    people = known_people(dataset.records)
    training = len(people) // 2
    if dataset.info and dataset.info.people and dataset.protocol.train_people:
        training = len(people) * dataset.protocol.train_people // dataset.info.people
    return [
        shuffled(people, f"{seed}/{split}/people")[training:]
        for split in range(dataset.protocol.splits)
    ]


def split_by_people(dataset: Dataset, test_people: np.ndarray, salt: str) -> Split:
    records = dataset.records
    tested = np.isin(records.people, test_people)
    distractors = np.flatnonzero(records.people == DISTRACTOR)
    trials = RULES[dataset.protocol.trials](records, np.flatnonzero(tested), distractors, salt)
    return Split(np.flatnonzero(~tested & (records.people != DISTRACTOR)), trials)


def split_by_roles(records: Records) -> Split:
    def having(*roles: str) -> np.ndarray:
        return np.flatnonzero(np.isin(records.roles, roles))

    train = having(TRAIN, TRAIN_AND_GALLERY)
    trial = Trial(having(PROBE), having(GALLERY, TRAIN_AND_GALLERY))
    return Split(train[records.people[train] != DISTRACTOR], [trial])


def _one_way(records: Records, test: np.ndarray, extra: np.ndarray, salt: str) -> list[Trial]:
    probing = records.cameras[test] == records.cameras.min()
    return [Trial(test[probing], np.union1d(test[~probing], extra))]


def _both_ways(records: Records, test: np.ndarray, extra: np.ndarray, salt: str) -> list[Trial]:
    first = records.cameras[test] == records.cameras.min()
    return [
        Trial(test[probing], np.union1d(_one_each(records, test[~probing], salt), extra))
        for probing in (first, ~first)
    ]


def _one_per_person(
    records: Records, test: np.ndarray, extra: np.ndarray, salt: str
) -> list[Trial]:
    gallery = _one_each(records, test, salt)
    return [Trial(np.setdiff1d(test, gallery), np.union1d(gallery, extra))]


def _each_camera(records: Records, test: np.ndarray, extra: np.ndarray, salt: str) -> list[Trial]:
    trials = []
    for camera in np.unique(records.cameras[test]):
        probing = records.cameras[test] == camera
        matched = int(np.isin(records.people[test[probing]], records.people[test[~probing]]).sum())
        trials.append(Trial(test[probing], np.union1d(test[~probing], extra), matched))
    return trials


def _one_each(records: Records, candidates: np.ndarray, salt: str) -> np.ndarray:
    mixed = shuffled(candidates, f"{salt}/gallery")
    return np.sort(mixed[np.unique(records.people[mixed], return_index=True)[1]])


RULES: dict[str, Callable[[Records, np.ndarray, np.ndarray, str], list[Trial]]] = {
    "one-way": _one_way,
    "both-ways": _both_ways,
    "one-per-person": _one_per_person,
    "each-camera": _each_camera,
}
