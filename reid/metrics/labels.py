"""Who and where each training vector is, and the pairs and views that follow from that."""

import numpy as np
from numpy.typing import ArrayLike


def check_labels(labels: ArrayLike, count: int, name: str) -> np.ndarray:
    values = np.asarray(labels)
    if values.shape != (count,):
        raise ValueError(
            f"Got {name} of shape {values.shape} for {count} vectors; give one label a vector."
        )
    return values


def known_labels(labels: ArrayLike, name: str) -> np.ndarray:
    """Flat labels as an array. Missing ones are refused, or they would all pass as one label."""
    values = np.asarray(labels)
    if values.dtype.kind in "biu":
        return values
    # Read from `labels`, since NumPy turns a NaN in a list of text into "nan".
    items = np.asarray(labels, object).tolist()
    for index, label in enumerate(items):
        same = label == label  # false for NaN, and no boolean at all for pandas' NA
        if label is None or not (isinstance(same, bool | np.bool_) and same):
            raise ValueError(
                f"Entry {index} of the {name} is {label}; give it a label, or leave that item out."
            )
    return np.array(items) if values.dtype == object else values


def members(groups: np.ndarray, count: int = 0) -> list[np.ndarray]:
    """The rows of each of at least `count` groups, numbered from 0."""
    ends = np.cumsum(np.bincount(groups, minlength=count))
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])


def pairs_within(groups: np.ndarray) -> np.ndarray:
    """Every two rows of one group, (pairs, 2)."""
    return np.concatenate(
        [rows[np.column_stack(np.triu_indices(len(rows), 1))] for rows in members(groups)]
    )


class Labels:
    """People and cameras, numbered from 0.

    Pairs cross cameras. Where nobody was seen by two cameras, or the cameras are unknown, `cameras`
    is None and every pair counts.
    """

    def __init__(self, people: ArrayLike, cameras: ArrayLike | None, count: int) -> None:
        check_labels(people, count, "people")
        names, self.people = np.unique(known_labels(people, "people"), return_inverse=True)
        if not 2 <= len(names) < count:
            raise ValueError(
                f"Cannot learn from {count} vectors of {len(names)} people; "
                "give at least two people, and two vectors of at least one."
            )
        self.cameras: np.ndarray | None = None
        self.camera_names = np.empty(0, str)
        if cameras is not None:
            check_labels(cameras, count, "cameras")
            cameras = known_labels(cameras, "cameras")
            self.camera_names, numbers = np.unique(cameras, return_inverse=True)
            if len(np.unique(self.people * count + numbers)) > len(names):
                self.cameras = numbers

    def positive_pairs(self) -> np.ndarray:
        """Every pair (pairs, 2) of one person."""
        pairs = pairs_within(self.people)
        if self.cameras is None:
            return pairs
        return pairs[self.cameras[pairs[:, 0]] != self.cameras[pairs[:, 1]]]

    def sample_pairs(self, ratio: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """All the positive pairs, and `ratio` times as many negative ones if there are so many.

        Negatives come from the pairs of cameras that have a positive. They are drawn by number,
        so the n² candidates are never listed.
        """
        positives = self.positive_pairs()
        order, firsts, starts, sizes = self._candidate_runs(positives)
        ends = np.cumsum(sizes)
        wanted = ratio * len(positives)
        drawn = random.choice(ends[-1], min(ends[-1], wanted + len(positives)), replace=False)
        run = np.searchsorted(ends, drawn, side="right")
        pairs = np.column_stack([firsts[run], order[starts[run] + drawn - (ends - sizes)[run]]])
        negatives = pairs[self.people[pairs[:, 0]] != self.people[pairs[:, 1]]][:wanted]
        if len(negatives) == 0:
            raise ValueError(
                "No two cameras that share a person also show two different people; "
                "add people, or leave out the cameras."
            )
        return positives, negatives

    def _candidate_runs(self, positives: np.ndarray) -> tuple[np.ndarray, ...]:
        """Run r pairs row `firsts[r]` with the `sizes[r]` rows from `order[starts[r]]` on."""
        rows = np.arange(len(self.people))
        if self.cameras is None:
            return rows, rows, rows + 1, len(rows) - 1 - rows
        by_camera, counts = members(self.cameras), np.bincount(self.cameras)
        one, other = np.unique(np.sort(self.cameras[positives], axis=1), axis=0).T
        firsts = np.concatenate([by_camera[camera] for camera in one])
        partner = np.repeat(other, counts[one])
        starts = np.cumsum(counts) - counts
        return np.concatenate(by_camera), firsts, starts[partner], counts[partner]

    def two_views(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row, and each camera, belongs to the second of two views.

        The cameras are halved at random. Where there are none, or that leaves fewer than two people
        in both views, each person's rows are halved instead and the second array is empty.
        """
        if self.cameras is not None:
            halves = random.permutation(len(self.camera_names)) % 2 == 1
            if len(halves) == 2:
                halves = np.array([False, True])
            second = halves[self.cameras]
            if len(np.intersect1d(self.people[second], self.people[~second])) >= 2:
                return second, halves
        second = np.zeros(len(self.people), bool)
        for rows in members(self.people):
            second[random.permutation(rows)[1::2]] = True
        if len(np.unique(self.people[second])) < 2:
            raise ValueError(
                "Only one person has two vectors, and matching two views takes two; add people."
            )
        return second, np.empty(0, bool)
