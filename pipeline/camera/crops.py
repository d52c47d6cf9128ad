"""Choosing the crops that stand for a person: sharp, unoccluded, and unlike one another."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from detection.boxes import crop
from detection.detections import check_rgb
from pipeline.transport.messages import Crop
from pipeline.video import Frame
from tracking import TrackedBoxes
from tracking.occlusion import visible_shares

MAX_HEIGHT = 256
JPEG_QUALITY = 92
HEADROOM = np.array([0, -0.05, 0, 0.05])  # detected boxes tend to cut the top of the head
CROPS_PER_SECOND = 4  # from one camera, beside each tracklet's first two
YOUNG_WAIT, LONGEST_WAIT = 0.6, 30.0  # seconds between a tracklet's crops
EARLY = 0.11  # seconds: a crop that is due sooner than this does not wait for the next detection
WATCHED_SECONDS = 1.0  # before a crop is due, in which to find the best
FEW, ENOUGH = 3, 8  # crops of one tracklet
WORTH_DESCRIBING = 0.5  # as a share of the quality of its last few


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


@dataclass
class _Album:
    """One tracklet's crops: those chosen but not yet taken, and the best since the last of them."""

    chosen_at: float
    chosen: list[_Candidate] = field(default_factory=list)
    best: _Candidate | None = None
    count: int = 0
    usual_quality: float = 0.0

    def wait(self, usual: float) -> float:
        """The seconds from the last crop to the next."""
        if self.count < 2:
            return min(usual, YOUNG_WAIT)
        return min(usual * 2 ** min(max(self.count - ENOUGH, 0) / 2, 8), LONGEST_WAIT)

    def choose(self, time: float) -> None:
        if self.best and self.best.quality >= WORTH_DESCRIBING * self.usual_quality:
            self.chosen.append(self.best)
            self.count, self.chosen_at = self.count + 1, time
        if self.best:
            self.usual_quality += (self.best.quality - self.usual_quality) / 2
        self.best = None


class CropPicker:
    """Chooses each tracklet's best crop of every so often.

    Describing crops is costly, so that is seldom in a crowd, and ever more seldom for someone who
    stays. A new tracklet gives its first at once.
    """

    def __init__(self) -> None:
        self._albums: dict[int, _Album] = {}
        self._time = 0.0

    def consider(self, frame: Frame, tracked: TrackedBoxes) -> None:
        """Look at the people who were detected in this frame."""
        self._time = frame.time
        visible = visible_shares(tracked.boxes, frame.size)
        crowd = max(tracked.confirmed.sum(), 1) / CROPS_PER_SECOND
        for row in np.flatnonzero(tracked.scores):
            album = self._albums.setdefault(int(tracked.ids[row]), _Album(frame.time))
            left = album.chosen_at + album.wait(crowd) - frame.time
            quality = float(tracked.scores[row] * visible[row] ** 3)
            if left < WATCHED_SECONDS and not (album.best and album.best.quality >= quality):
                box = tracked.boxes[row]
                pixels = crop(frame.rgb(), box + HEADROOM * box[3])
                quality *= sharpness(pixels) if pixels.size else 0
                if pixels.size and not (album.best and album.best.quality >= quality):
                    album.best = _Candidate(frame.number, frame.time, quality, pixels.copy())
            if left <= EARLY and (tracked.confirmed[row] or album.count < FEW):
                album.choose(frame.time)

    def take(self, tracklet: int, ended: bool = False) -> list[Crop]:
        """The crops that were chosen since the last call."""
        album = self._albums.get(tracklet) or _Album(0)
        if not album.count or (ended and album.count < FEW):
            album.choose(self._time)
        chosen, album.chosen = album.chosen, []
        return [Crop(one.frame, one.time, one.quality, encode_crop(one.rgb)) for one in chosen]

    def keep_only(self, tracklets: set[int]) -> None:
        for gone in self._albums.keys() - tracklets:
            del self._albums[gone]


def choose_varied(vectors: np.ndarray, qualities: np.ndarray, count: int) -> list[int]:
    """The best crop, then each time the one with the most quality × distance from those chosen."""
    chosen, nearest = [int(qualities.argmax())], np.full(len(vectors), np.inf)
    while len(chosen) < min(count, len(vectors)):
        nearest = np.minimum(nearest, np.linalg.norm(vectors - vectors[chosen[-1]], axis=1))
        worth = qualities * nearest
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
    return chosen
