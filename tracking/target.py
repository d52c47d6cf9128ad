"""One followed box, and whether to believe that it is a person."""

import numpy as np

from detection.boxes import centres
from tracking.motion import Motion

CONFIRMING_TOTAL = 1.7  # of detection scores: at least two good ones, or three or four fair
# A post that fools the detector once fools it in every frame, so repeats prove nothing about a
# box that stays put. It has to score well, or else move by this share of its height.
STILL_SCORE, MOVED = 0.7, 0.2
TRIAL_SECONDS, TRIAL_PATIENCE = 3.0, 0.45
LONGEST_WAIT = 3.0  # seconds, for a slow detector to look again


class Target:
    def __init__(self, number: int, time: float, box: np.ndarray, score: float) -> None:
        self.id = number
        self.motion = Motion(box)
        self.score = score  # of the current frame's detection, or 0
        self.missed = False  # by the detector, the last time that it ran
        self.confirmed = False
        self._first_centre = centres(box)
        self._started_at = self._detected_at = time
        self._total, self._detections = score, 1

    def carry(self, seconds: float, shift: np.ndarray | None) -> None:
        self.motion.advance(seconds, shift)
        self.score = 0

    def correct(self, time: float, box: np.ndarray, score: float) -> None:
        self.motion.correct(box, score)
        self.score, self._detected_at = score, time
        self._total, self._detections = self._total + score, self._detections + 1
        if not self.confirmed and self._total >= CONFIRMING_TOTAL:
            now = self.motion.box
            moved = np.hypot(*centres(now) - self._first_centre) >= MOVED * now[3]
            self.confirmed = bool(moved or self._total >= STILL_SCORE * self._detections)

    def is_alive(self, time: float, patience: float) -> bool:
        if not self.confirmed:
            if self._detected_at - self._started_at > TRIAL_SECONDS:
                return False
            patience = min(patience, TRIAL_PATIENCE)
        if not self.missed:
            patience = max(patience, LONGEST_WAIT)
        return self.score > 0 or time - self._detected_at <= patience
