"""A constant-velocity Kalman model of one person's box, in seconds.

Every spread is a multiple of the person's height, so near and far people behave alike.
"""

import numpy as np

from detection.boxes import centres

DETECTION_ERROR = np.array([0.035, 0.03, 0.06, 0.06])  # centre x and y, width, height
FLOW_ERROR = 0.35  # of velocity, per second
START_SPEED = np.array([0.8, 0.3])
DRIFT = np.array([0.04, 0.03, 0.06, 0.08])  # of the box in a second, beyond what velocity explains
ACCELERATION = np.array([0.4, 0.25])

_IDENTITY = np.eye(6)
_SEES_BOX, _SEES_VELOCITY = _IDENTITY[:4], _IDENTITY[4:]
_DETECTION_NOISE = np.diag(DETECTION_ERROR**2)
_FLOW_NOISE = np.eye(2) * FLOW_ERROR**2
_PROCESS_NOISE = np.diag(np.concatenate([DRIFT, ACCELERATION]) ** 2)


class Motion:
    """The state is centre x and y, width, height, and the centre's velocity."""

    def __init__(self, box: np.ndarray) -> None:
        from filterpy import kalman  # a third of a second to import, which a search need not wait

        self._predict, self._update = kalman.predict, kalman.update
        self._state = np.concatenate([centres(box), box[2:], [0, 0]])
        self._covariance = np.diag((np.concatenate([DETECTION_ERROR, START_SPEED]) * box[3]) ** 2)

    @property
    def box(self) -> list[float]:
        x, y, width, height = self._state[:4].tolist()
        width, height = max(width, 1), max(height, 1)
        return [x - width / 2, y - height / 2, width, height]

    @property
    def velocity(self) -> np.ndarray:
        return self._state[4:]

    def doubt(self) -> float:
        """By how many pixels the spread of the box's place across exceeds half its width."""
        return max(self._covariance[0, 0] ** 0.5 - self._state[2] / 2, 0)

    def advance(self, seconds: float, shift: np.ndarray | None = None) -> None:
        """Move on in time; `shift` is how far optical flow saw the person move meanwhile."""
        if shift is not None:
            self._observe(shift / seconds, _FLOW_NOISE, _SEES_VELOCITY)
        transition = _IDENTITY.copy()
        transition[0, 4] = transition[1, 5] = seconds
        noise = _PROCESS_NOISE * (seconds * self._state[3] ** 2)
        self._state, self._covariance = self._predict(
            self._state, self._covariance, transition, noise
        )

    def correct(self, box: np.ndarray, score: float) -> None:
        """Take in a detection. Weak ones are placed less well, and count for less."""
        measured = np.concatenate([centres(box), box[2:]])
        self._observe(measured, _DETECTION_NOISE / max(score, 0.1), _SEES_BOX)

    def _observe(self, measured: np.ndarray, noise: np.ndarray, sees: np.ndarray) -> None:
        noise = noise * self._state[3] ** 2
        self._state, self._covariance = self._update(
            self._state, self._covariance, measured, noise, sees
        )
