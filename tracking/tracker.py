"""Follow people from frame to frame: detections correct their boxes, KLT carries them between."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from detection import Detections
from detection.boxes import iou, share_in_frame
from tracking.assignment import assign
from tracking.flow import BoxFlow, Halvings
from tracking.occlusion import hidden_shares
from tracking.target import Target

STRONG, WEAK = 0.5, 0.2  # a strong detection can start a tracklet; a weak one only continue it
STRONG_IOU, WEAK_IOU = 0.2, 0.45
DUPLICATE_IOU = 0.5
MIN_IN_FRAME = 0.7
MAX_FLOW_SECONDS = 0.4  # over a longer step, only the background can be followed


@dataclass(frozen=True)
class TrackedBoxes:
    """Everyone being followed in one frame. An id that drops out never comes back."""

    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray  # of this frame's detection; 0 where the box was carried
    confirmed: np.ndarray  # False while it may still be a stray detection

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, int), np.empty((0, 4)), np.empty(0), np.empty(0, bool))


class Tracker:
    """Turns one camera's detections into tracklets.

    `patience` is how many seconds a box is carried without a detection. Raising it gives longer
    tracklets, and more that slide from one person to another.

    >>> tracker, person = Tracker(), Detections(np.array([[10.0, 10, 40, 100]]), np.array([0.9]))
    >>> [tracker.update(time, None, person).ids.tolist() for time in (0.0, 0.2)]
    [[1], [1]]
    """

    def __init__(self, patience: float = 0.9, first_id: int = 1) -> None:
        self.patience = patience
        self.first_id = first_id
        self._flow = BoxFlow()
        self.reset()

    def reset(self) -> None:
        self._targets: list[Target] = []
        self._last_id = self.first_id - 1
        self._time = -np.inf
        self._previous: Halvings | None = None

    def update(
        self, time: float, grey: np.ndarray | None, detections: Detections | None = None
    ) -> TrackedBoxes:
        """Move on to the frame at `time` seconds.

        `grey` is the frame, uint8 (height, width), or None to track by motion alone. `detections`
        is None where the detector did not run.
        """
        if not time > self._time:
            raise ValueError(f"Frames must come in order, but time {time} follows {self._time}.")
        self._targets = [target for target in self._targets if target.is_alive(time, self.patience)]
        # A copy, since capture loops often decode every frame into one buffer.
        current = None if grey is None else Halvings(grey.copy())
        self._carry(time - self._time, current)
        self._time, self._previous = time, current
        if grey is not None:
            self._drop_leavers((grey.shape[1], grey.shape[0]))
        if detections is not None:
            self._correct(detections[detections.boxes[:, 2:].min(1) >= 1])
        return TrackedBoxes(
            ids=np.array([target.id for target in self._targets], int),
            boxes=_boxes(self._targets),
            scores=np.array([target.score for target in self._targets], float),
            confirmed=np.array([target.confirmed for target in self._targets], bool),
        )

    def _carry(self, seconds: float, current: Halvings | None) -> None:
        boxes = _boxes(self._targets)
        for target, box, hidden in zip(self._targets, boxes, hidden_shares(boxes), strict=True):
            shift = None
            if current and self._previous and seconds <= MAX_FLOW_SECONDS:
                expected = target.motion.velocity * seconds
                shift = self._flow.measure(
                    self._previous, current, box, expected, boxes[hidden > 0]
                )
            target.carry(seconds, shift)

    def _drop_leavers(self, frame_size: tuple[int, int]) -> None:
        """Or the box of someone who left would wait at the edge for the next to come in."""
        now = _boxes(self._targets)
        soon = now.copy()
        soon[:, :2] += 0.1 * np.reshape([one.motion.velocity for one in self._targets], (-1, 2))
        inside, inside_soon = share_in_frame(now, frame_size), share_in_frame(soon, frame_size)
        leaving = (inside < MIN_IN_FRAME) & (inside_soon < inside - 0.05)
        self._targets = list(compress(self._targets, ~leaving))

    def _correct(self, detections: Detections) -> None:
        strong = detections[detections.scores >= STRONG]
        weak = detections[(detections.scores >= WEAK) & (detections.scores < STRONG)]
        new = self._match(strong, STRONG_IOU)
        self._match(weak, WEAK_IOU)
        for target in self._targets:
            target.missed = target.score == 0
        new = new[iou(new.boxes, _boxes(self._targets)).max(1, initial=0) < DUPLICATE_IOU]
        for box, score in zip(new.boxes, new.scores, strict=True):
            self._last_id += 1
            self._targets.append(Target(self._last_id, self._time, box, score))

    def _match(self, detections: Detections, min_iou: float) -> Detections:
        """Give detections to the targets that have none yet, and return those left over."""
        targets = [target for target in self._targets if target.score == 0]
        boxes = _boxes(targets)
        size_change = np.abs(np.log(boxes[:, 3, None] / detections.boxes[:, 3]))
        left_over = np.ones(len(detections), bool)
        overlaps = _overlaps(targets, boxes, detections.boxes)
        for row, column in assign(overlaps - min_iou - 0.5 * size_change):
            targets[row].correct(self._time, detections.boxes[column], detections.scores[column])
            left_over[column] = False
        return detections[left_over]


def _boxes(targets: list[Target]) -> np.ndarray:
    return np.array([target.motion.box for target in targets]).reshape(-1, 4)


def _overlaps(targets: list[Target], boxes: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """IoU, with both boxes widened by how unsure the target's place is, as at low frame rates."""
    overlaps = iou(boxes, detected)
    for row, target in enumerate(targets):
        if (doubt := target.motion.doubt()) and not target.missed:
            wider = doubt * np.array([-1, 0, 2, 0])
            overlaps[row] = iou(boxes[row, None] + wider, detected + wider)
    return overlaps
