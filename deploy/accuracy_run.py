"""The accuracy of detection and tracking on annotated videos, with the settings that are timed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline import detect_video, read_mot, track_video
from pipeline.evaluation.detection import score_detection
from pipeline.evaluation.frames import compare_frames
from pipeline.evaluation.tracking import (
    INSTALL_TRACKEVAL,
    TrackingScore,
    has_trackeval,
    score_tracking,
)


@dataclass(frozen=True)
class Accuracy:
    """One sequence's AP at IoU 0.5, and its tracks from pixels and from any given detections."""

    sequence: str
    ap: float
    from_pixels: TrackingScore
    from_detections: TrackingScore | None


def measure_accuracy(
    folder: Path, announce: Callable[[str], None] = lambda step: None
) -> list[Accuracy]:
    """Score each subfolder that holds `gt.txt` and `video.*`, and perhaps `det*.txt`."""
    videos = [one for one in sorted(folder.glob("*/video.*")) if one.with_name("gt.txt").exists()]
    if not videos:
        raise ValueError(
            f"{folder} has no sequences. Give each a folder with gt.txt and video.mp4."
        )
    if not has_trackeval():
        raise ValueError(f"Scoring tracks needs TrackEval. Install it with: {INSTALL_TRACKEVAL}")
    scores = []
    for video in videos:
        announce(f"Scoring {video.parent.name}")
        scores.append(_score(video))
    return scores


def _score(video: Path) -> Accuracy:
    truth, found = read_mot(video.with_name("gt.txt")), list(detect_video(video))
    ap = score_detection(compare_frames(truth, np.concatenate(found)), len(found)).ap

    def tracked(detections: Path | None) -> TrackingScore:
        return score_tracking(compare_frames(truth, track_video(video, detections)))

    given = min(video.parent.glob("det*.txt"), default=None)
    return Accuracy(video.parent.name, ap, tracked(None), tracked(given) if given else None)
