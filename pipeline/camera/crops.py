"""Choosing the crops that stand for a person: sharp, unoccluded, and unlike one another."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from detection.boxes import crop
from detection.detections import check_rgb
from pipeline.messages import Crop
from pipeline.video import Frame
from tracking import TrackedBoxes
from tracking.occlusion import visible_shares

MAX_HEIGHT = 256
JPEG_QUALITY = 92
HEADROOM = np.array([0, -0.05, 0, 0.05])  # detected boxes tend to cut the top of the head
YOUNG_AT_ONCE, YOUNG_TOTAL = 3, 6
NEARLY_AS_GOOD = 0.7


def encode_crop(rgb: np.ndarray) -> bytes:
    check_rgb(rgb)
    if (shrink := max(rgb.shape) / MAX_HEIGHT) > 1:
        size = [max(round(side / shrink), 1) for side in rgb.shape[1::-1]]
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def decode_crop(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def sharpness(rgb: np.ndarray) -> float:
    """From 0 to 1: fine detail relative to contrast, at a size where small crops count as soft."""
    grey = cv2.cvtColor(cv2.resize(rgb, (40, 96)), cv2.COLOR_RGB2GRAY)
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
    return detail / (detail + 0.3 * cv2.meanStdDev(grey)[1].item() + 1)


@dataclass(frozen=True)
class _Candidate:
    frame: int
    time: float
    quality: float
    rgb: np.ndarray


class CropPicker:
    """Holds the best crops of each tracklet since they were last taken.

    A young tracklet gives several at a time, since many last only a second or two. Later it gives
    one, so that a crowd that stays costs little to describe.
    """

    def __init__(self) -> None:
        self._best: dict[int, list[_Candidate]] = defaultdict(list)
        self._given: dict[int, int] = defaultdict(int)

    def consider(self, frame: Frame, tracked: TrackedBoxes) -> None:
        """Look at the people who were detected in this frame."""
        visible = visible_shares(tracked.boxes, frame.size)
        for row in np.flatnonzero(tracked.scores):
            box, tracklet = tracked.boxes[row], int(tracked.ids[row])
            pixels = crop(frame.rgb(), box + HEADROOM * box[3])
            if pixels.size:
                quality = float(tracked.scores[row] * visible[row] ** 3 * sharpness(pixels))
                best = self._best[tracklet]
                best.append(_Candidate(frame.number, frame.time, quality, pixels.copy()))
                best.sort(key=lambda candidate: -candidate.quality)
                del best[YOUNG_AT_ONCE if self._given[tracklet] < YOUNG_TOTAL else 1 :]

    def take(self, tracklet: int) -> list[Crop]:
        """The best crop, and any runners-up that are nearly as good."""
        best = self._best.pop(tracklet, [])
        good = [one for one in best if one.quality >= NEARLY_AS_GOOD * best[0].quality]
        self._given[tracklet] += len(good)
        return [Crop(one.frame, one.time, one.quality, encode_crop(one.rgb)) for one in good]

    def keep_only(self, tracklets: set[int]) -> None:
        for gone in self._given.keys() - tracklets:
            del self._given[gone]
            self._best.pop(gone, None)


def choose_varied(vectors: np.ndarray, qualities: np.ndarray, count: int) -> list[int]:
    """The best crop, then each time the one with the most quality × distance from those chosen."""
    chosen, nearest = [int(qualities.argmax())], np.full(len(vectors), np.inf)
    while len(chosen) < min(count, len(vectors)):
        nearest = np.minimum(nearest, np.linalg.norm(vectors - vectors[chosen[-1]], axis=1))
        worth = qualities * nearest
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
    return chosen
