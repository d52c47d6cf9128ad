"""The layout of the Airport dataset: three lists, a folder a camera, and a MATLAB partition."""

import io
from itertools import count, islice
from pathlib import Path

import numpy as np

from pipeline.datasets.images import FALSE_DETECTION, PAIRED, Images
from pipeline.datasets.layout import (
    GALLERY,
    PROBE,
    TRAIN,
    UNUSED,
    Layout,
    draw_training,
    home_clips,
)

LISTS = ("filepath.txt", "camID.txt", "personID.txt")
PARTITION = "Partition_airport.mat"
PROBE_CAMERA, FIRST_CAMERA = 37, 31  # code written for the original expects its probes from 37
FIRST_PERSON = 11_001  # lower numbers are false detections
NEGATIVES_PER_POSITIVE, MAX_NEGATIVES = 10, 500_000
PAIRED_IMAGES = 200  # of one person; pairs grow with the square of this
_MAT_HEADER = b"MATLAB 5.0 MAT-file, written by Retrace".ljust(116)  # SciPy's own has the date


def airport_layout(images: Images, probe_camera: str | None, seed: int) -> Layout:
    """`probe_camera` is by default the one that saw most of the paired people."""
    rows = images.rows
    visits = np.unique(np.c_[rows["identity"], rows["camera"]][rows["kind"] == PAIRED], axis=0)
    probing = (
        images.cameras.index(probe_camera) if probe_camera else np.bincount(visits[:, 1]).argmax()
    )
    testable = visits[visits[:, 1] == probing, 0]
    if not len(testable):
        raise ValueError(
            f"Nobody in camera {probe_camera} is labelled as seen by another camera, so it has no "
            "probes. Choose another probe camera, or label more pairs."
        )
    trained, halved = draw_training(images, testable, seed)
    cameras = np.fromiter(
        islice((n for n in count(FIRST_CAMERA) if n != PROBE_CAMERA), len(images.cameras)), int
    )
    cameras[probing] = PROBE_CAMERA
    numbers = _person_numbers(rows)
    rows = rows[np.lexsort((numbers[rows["identity"]], cameras[rows["camera"]]))]
    people, training = numbers[rows["identity"]], np.isin(rows["identity"], trained)
    sought = np.isin(rows["identity"], testable) & ~training
    in_probe_camera = rows["camera"] == probing
    searched = np.isin(rows["camera"], rows["camera"][sought]) & ~in_probe_camera
    roles = np.select(
        [training, sought & in_probe_camera, searched], [TRAIN, PROBE, GALLERY], UNUSED
    )

    def path(at: int) -> str:
        row = rows[at]
        name = f"{row['clip']:02}_{row['frame']:08}_{at + 1:06}.jpg"
        return f"cam{cameras[row['camera']]}/{people[at]:06}/{name}"

    protocol = (
        f"Training uses {halved}. The other people's images in camera {PROBE_CAMERA} are the "
        "probes, and each other camera that saw one of them is the gallery of one trial. Unpaired "
        "people, unlabelled tracks and false detections are distractors there."
    )
    return Layout("airport", rows, people, roles, cameras, path, protocol)


def write_lists(folder: Path, layout: Layout, seed: int) -> None:
    from scipy.io import savemat

    cameras = layout.cameras[layout.rows["camera"]]
    paths = (layout.path(at).replace("/", "\\") for at in range(len(cameras)))
    for name, values in zip(LISTS, (paths, cameras, layout.people), strict=True):
        with (folder / name).open("w", encoding="ascii", newline="\n") as file:
            file.writelines(f"{value}\n" for value in values)
    content = io.BytesIO()
    savemat(content, {"partition": _partition(layout, cameras, seed)}, do_compression=True)
    (folder / PARTITION).write_bytes(_MAT_HEADER + content.getvalue()[len(_MAT_HEADER) :])


def _person_numbers(rows: np.ndarray) -> np.ndarray:
    """For each identity, 10000 × clip + 1000 + an index, or a low number if it is false."""
    clips = home_clips(rows)
    kinds = np.zeros(len(clips), int)
    kinds[rows["identity"]] = rows["kind"]
    numbers, last = np.zeros(len(clips), int), 0
    false = kinds == FALSE_DETECTION
    numbers[false] = 1 + np.arange(false.sum()) % (FIRST_PERSON - 1)
    for identity in np.lexsort((kinds, clips)):
        if not false[identity]:
            numbers[identity] = last = max(last + 1, 10_000 * int(clips[identity]) + 1001)
    return numbers


def _partition(layout: Layout, cameras: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    train = layout.roles == TRAIN
    people, roles, views = layout.people[~train], layout.roles[~train], cameras[~train]
    searched = np.unique(views[roles == GALLERY])
    galleries = views == searched[:, None]
    probes = np.array([(roles == PROBE) & np.isin(people, people[one]) for one in galleries])
    positive, negative = _pairs(layout.people[train], cameras[train], seed)
    return {
        "idx_train": train[None],
        "idx_test": ~train[None],
        "idx_probe": probes,
        "idx_gallery": galleries,
        "galCam": searched[None].astype(float),
        "ix_pos_pair": positive,
        "ix_neg_pair": negative,
    }


def _pairs(people: np.ndarray, cameras: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training images from two cameras, counted from 1: matching ones, and a sample of the rest."""
    order, kind = np.argsort(people, kind="stable"), np.uint16 if len(people) < 2**16 else np.uint32
    positive = [np.empty((0, 2), kind)]
    for own in np.split(order, np.flatnonzero(np.diff(people[order])) + 1):
        own = own[:: len(own) // (PAIRED_IMAGES + 1) + 1]
        positive.append(own[np.argwhere(cameras[own, None] > cameras[own])].astype(kind))
    draws = min(NEGATIVES_PER_POSITIVE * sum(map(len, positive)), MAX_NEGATIVES)
    drawn = np.random.RandomState(seed).randint(max(len(people), 1), size=(draws, 2), dtype=kind)
    a, b = drawn.T
    drawn = np.where((cameras[a] > cameras[b])[:, None], drawn, drawn[:, ::-1])
    negative = drawn[(people[a] != people[b]) & (cameras[a] != cameras[b])]
    first = np.unique(negative, axis=0, return_index=True)[1]
    return np.concatenate(positive) + 1, negative[np.sort(first)] + 1
