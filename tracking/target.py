"""One followed box, and whether to believe that it is a person."""

import numpy as np

from detection.boxes import centres
from tracking.life import Life
from tracking.motion import Motion

CONFIRMING_TOTAL = 1.7  # of detection scores: at least two good ones, or three or four fair
# A post that fools the detector once fools it in every frame, so repeats prove nothing about a
# box that stays put. It has to score well, or else move by this share of its height.
STILL_SCORE, MOVED = 0.7, 0.2
TRIAL_SECONDS, TRIAL_PATIENCE = 3.0, 0.45
HEADING_SECONDS, LOOK_SECONDS = 0.8, 1.0
MIN_IN_FRAME, OUTWARD_SPEED = 0.7, 0.5  # in box sizes a second
LIKELY, CONVINCING = 0.6, 0.8  # its best score, and its mean
LONGEST_WAIT = 3.0  # seconds, for a slow detector to look again


class Target:
    def __init__(self, number: int, time: float, box: np.ndarray, score: float) -> None:
        self.id = number
        self.motion = Motion(box)
        self.score = score  # of the current frame's detection, or 0
        self.missed = False  # by the detector, the last time that it ran
        self.confirmed = False
        self.life = Life(box)
        self.look: np.ndarray | None = None
        self.heading = np.zeros(2)  # the velocity of the last second or so
        self._looks = 0
        self._looked_at = time
        self._first_centre = centres(box)
        self._started_at = self._detected_at = time
        self._total, self._detections, self._best_score = score, 1, score

    def carry(self, seconds: float, shift: np.ndarray | None) -> None:
        self.motion.advance(seconds, shift)
        self.heading += (self.motion.velocity - self.heading) * min(seconds / HEADING_SECONDS, 1)
        self.score = 0

    def remember(self, time: float, look: np.ndarray) -> None:
        """Blend in how the person looks now, slowly enough that a passer-by leaves no mark."""
        self._looks += 1
        share = max(1 / self._looks, min((time - self._looked_at) / LOOK_SECONDS, 0.3))
        blend = look if self.look is None else self.look + share * (look - self.look)
        self.look, self._looked_at = blend / (np.linalg.norm(blend) or 1), time

    def correct(self, time: float, box: np.ndarray, score: float) -> None:
        self.motion.correct(box, score)
        self.score, self._detected_at = score, time
        self._total, self._detections = self._total + score, self._detections + 1
        self._best_score = max(self._best_score, score)
        if not self.confirmed and self._total >= CONFIRMING_TOTAL:
            now = np.array(self.motion.box)
            moved = np.hypot(*centres(now) - self._first_centre) >= MOVED * now[3]
            self.confirmed = bool(moved or self._total >= STILL_SCORE * self._detections)

    def is_scenery(self) -> bool:
        """Whether it has never moved, or never looked much like a person."""
        if self._detected_at - self._started_at < TRIAL_SECONDS and not self.missed:
            return False  # too soon to tell, and a person should be searchable meanwhile
        convincing = self._total >= CONVINCING * self._detections
        return self._best_score < LIKELY or self.life.is_frozen(convincing)

    def is_leaving(self, frame_size: tuple[int, int], inside: float) -> bool:
        """Whether the box is well on its way out, or was on its way and seems to turn back."""
        box = np.array(self.motion.box)
        outwards = (box[:2] + box[2:] > frame_size).astype(float) - (box[:2] < 0)
        now, lately = (
            outwards @ (speed / box[2:]) for speed in (self.motion.velocity, self.heading)
        )
        gone = inside < MIN_IN_FRAME and now > OUTWARD_SPEED
        return bool(gone or (lately > OUTWARD_SPEED and now < 0))

    def is_alive(self, time: float, patience: float) -> bool:
        if not self.confirmed:
            if self._detected_at - self._started_at > TRIAL_SECONDS:
                return False
            patience = min(patience, TRIAL_PATIENCE)
        if not self.missed:
            patience = max(patience, LONGEST_WAIT)
        return self.score > 0 or time - self._detected_at <= patience


def boxes_of(targets: list[Target]) -> np.ndarray:
    return np.array([target.motion.box for target in targets]).reshape(-1, 4)
