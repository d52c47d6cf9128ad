"""Read annotated images for `detection.training`: COCO, MOTChallenge, Pascal, crops, background."""

from pathlib import Path

from detection.training import TrainingImage
from pipeline.annotations.coco import read_coco
from pipeline.annotations.folders import read_crops, read_negatives
from pipeline.annotations.mot_challenge import read_mot_challenge
from pipeline.annotations.pascal import read_pascal
from reid.paths import exists

__all__ = ["read_boxes", "read_crops", "read_negatives"]


def read_boxes(path: str | Path) -> list[TrainingImage]:
    """Read a COCO JSON file, or a folder of MOTChallenge sequences or of Pascal annotations."""
    path = Path(path)
    if not exists(path):
        raise FileNotFoundError(f"{path} does not exist. Give a COCO file or an annotated folder.")
    images = read_coco(path) if path.is_file() else read_mot_challenge(path) or read_pascal(path)
    if not any(len(image.people) for image in images):
        raise ValueError(
            f"{path} has no boxes of people. Give a COCO JSON file with the category 'person', a "
            "folder with a MOTChallenge gt.txt, or a folder of images and Pascal annotations."
        )
    return images
