"""MOTChallenge sequences: gt.txt or gt/gt.txt, beside img1/ or one video."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from detection.training import TrainingImage
from pipeline.mot.frames import rows_by_frame
from pipeline.mot.text import read_mot
from pipeline.video import open_source
from tracking.occlusion import visible_shares

SECONDS_APART = 0.4  # closer frames are near copies
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ts", ".webm"}


def read_mot_challenge(folder: Path) -> list[TrainingImage]:
    return [image for truth in sorted(folder.rglob("gt.txt")) for image in _read_sequence(truth)]


def _read_sequence(truth: Path) -> list[TrainingImage]:
    folder = truth.parent.parent if truth.parent.name == "gt" else truth.parent
    videos = [file for file in folder.iterdir() if file.suffix.lower() in VIDEO_SUFFIXES]
    boxes, images, due = rows_by_frame(read_mot(truth)), [], 0.0
    with open_source(videos[0] if len(videos) == 1 else folder) as source:
        for frame in source:
            # A frame without rows may just not have been annotated.
            if frame.time >= due and frame.number in boxes:
                due = frame.time + SECONDS_APART
                rows = boxes[frame.number]
                # This truth follows people even where they are hidden.
                clear = (rows[:, 6] != 0) & (visible_shares(rows[:, 2:6], frame.size) > 0.65)
                _, packed = cv2.imencode(".jpg", frame.rgb(), [cv2.IMWRITE_JPEG_QUALITY, 98])
                load = partial(_unpack, packed)
                images.append(TrainingImage(load, rows[clear, 2:6], rows[~clear, 2:6]))
    return images


def _unpack(packed: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
