"""Follow people from frame to frame: detections correct their boxes, KLT carries them between."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import Detections
from detection.boxes import covered, iou, share_in_frame
from detection.halvings import Halvings
from tracking.assignment import assign
from tracking.flow import BoxFlow
from tracking.matching import fit_of_place, misfit_of_looks
from tracking.occlusion import hidden_shares
from tracking.target import Target, boxes_of

STRONG, WEAK = 0.5, 0.2  # a strong detection can start a tracklet; a weak one only continue it
STRONG_IOU, WEAK_IOU = 0.2, 0.45
DUPLICATE_IOU, PART = 0.5, 0.9  # a box this far inside someone's is on their legs or their back
TRIAL_TRUST = 0.6  # so that a confirmed target wins a detection from a new one beside it
CLEAR = 0.7  # the share of a detection that must be in view for its look to be remembered
MAX_FLOW_SECONDS = 0.4  # over a longer step, only the background can be followed


@dataclass(frozen=True)
class TrackedBoxes:
    """Everyone being followed in one frame. An id that drops out never comes back."""

    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray  # of this frame's detection; 0 where the box was carried
    confirmed: np.ndarray  # False while it may still be a stray detection
    scenery: np.ndarray  # True while it shows no sign of life

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, int), np.empty((0, 4)), np.empty(0), *np.empty((2, 0), bool))


class Tracker:
    """Turns one camera's detections into tracklets.

    `patience` is how many seconds a box is carried without a detection. Raising it gives longer
    tracklets, and more that slide from one person to another.

    >>> tracker, person = Tracker(), Detections(np.array([[10.0, 10, 40, 100]]), np.array([0.9]))
    >>> [tracker.update(time, None, person).ids.tolist() for time in (0.0, 0.2)]
    [[1], [1]]
    """

    def __init__(self, patience: float = 0.9) -> None:
        self.patience = patience
        self._flow = BoxFlow()
        self.reset()

    def reset(self) -> None:
        self._targets: list[Target] = []
        self._last_id = 0
        self._time = -np.inf
        self._image: Halvings | None = None

    def update(
        self,
        time: float,
        grey: np.ndarray | None,
        detections: Detections | None = None,
        looks: np.ndarray | None = None,
    ) -> TrackedBoxes:
        """Move on to the frame at `time` seconds.

        `grey` is the frame, uint8 (height, width), or None to track by motion alone. `detections`
        is None where the detector did not run. `looks` (n, d) may say how each detection looks, by
        vectors of length 1 whose cosine for one person is about 0.97, such as roots of histograms.
        """
        self.carry(time, grey)
        return self.correct(detections, looks)

    def carry(self, time: float, grey: np.ndarray | None) -> np.ndarray:
        """The first half of `update`. Returns the boxes (n, 4) where people are expected."""
        if not time > self._time:
            raise ValueError(f"Frames must come in order, but time {time} follows {self._time}.")
        self._targets = [target for target in self._targets if target.is_alive(time, self.patience)]
        # A copy, since capture loops often decode every frame into one buffer.
        before, self._image = self._image, None if grey is None else Halvings(grey.copy())
        seconds, self._time = time - self._time, time
        if self._targets:
            self._move(seconds, before)
        if self._targets and self._image:
            self._drop_leavers(self._image.size)
        return boxes_of(self._targets)

    def correct(
        self, detections: Detections | None, looks: np.ndarray | None = None
    ) -> TrackedBoxes:
        """The second half of `update`."""
        if detections is not None and (self._targets or detections):
            usable = (detections.boxes[:, 2:].min(1) >= 1) & (detections.scores >= WEAK)
            self._assign(detections[usable], None if looks is None else looks[usable])
            self._watch_for_life()
        return TrackedBoxes(
            ids=np.array([target.id for target in self._targets], int),
            boxes=boxes_of(self._targets),
            scores=np.array([target.score for target in self._targets], float),
            confirmed=np.array([target.confirmed for target in self._targets], bool),
            scenery=np.array([target.is_scenery() for target in self._targets], bool),
        )

    def _move(self, seconds: float, before: Halvings | None) -> None:
        boxes = boxes_of(self._targets)
        for target, box, hidden in zip(self._targets, boxes, hidden_shares(boxes), strict=True):
            shift = None
            if self._image and before and seconds <= MAX_FLOW_SECONDS:
                expected = target.motion.velocity * seconds
                shift = self._flow.measure(before, self._image, box, expected, boxes[hidden > 0])
            target.carry(seconds, shift)

    def _watch_for_life(self) -> None:
        boxes = boxes_of(self._targets)
        alone = (covered(boxes, boxes) > 0.05).sum(1) == 1
        for target, box, is_alone in zip(self._targets, boxes, alone, strict=True):
            if target.score:
                target.life.observe(self._time, box, self._image if is_alone else None)

    def _drop_leavers(self, frame_size: tuple[int, int]) -> None:
        """Or the box of someone who left would wait at the edge for the next to come in."""
        boxes = boxes_of(self._targets)
        inside = share_in_frame(boxes, frame_size)
        for row in np.flatnonzero(inside < 0.99)[::-1]:
            if self._targets[row].is_leaving(frame_size, inside[row]):
                del self._targets[row]

    def _assign(self, detections: Detections, looks: np.ndarray | None) -> None:
        boxes, scores = detections.boxes, detections.scores
        strong = scores >= STRONG
        clear = (1 - hidden_shares(boxes)[:, strong]).prod(1)
        gains = fit_of_place(self._targets, boxes)
        if looks is not None:
            width = self._image.size[0] if self._image else np.inf
            gains -= misfit_of_looks(self._targets, looks, boxes[strong], width) * clear
        trust = np.array([1 if target.confirmed else TRIAL_TRUST for target in self._targets])
        owners: dict[int, Target] = {}
        for offered, least in ((strong, STRONG_IOU), (~strong, WEAK_IOU)):
            free = np.array([target.score == 0 for target in self._targets], bool)
            for row, column in assign((gains - least) * (trust * free)[:, None] * offered):
                owners[column] = self._targets[row]
                owners[column].correct(self._time, boxes[column], scores[column])
        for target in self._targets:
            target.missed = target.score == 0
        owned = boxes_of(list(owners.values()))
        taken = ((iou(boxes, owned) >= DUPLICATE_IOU) | (covered(boxes, owned) >= PART)).any(1)
        for column in np.flatnonzero(strong & ~taken).tolist():
            if column not in owners:
                self._last_id += 1
                owners[column] = Target(self._last_id, self._time, boxes[column], scores[column])
                self._targets.append(owners[column])
        for column, target in owners.items():
            is_clear = clear[column] > CLEAR and strong[column]
            if looks is not None and (is_clear or target.look is None):
                target.remember(self._time, looks[column])
