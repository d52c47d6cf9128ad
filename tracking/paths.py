"""From a track's path to a box in every frame."""

import numpy as np

from tracking.tracklets import BOX, FRAME, SCORE, TIME

SMOOTHING_SECONDS = 0.2


def fill_path(path: np.ndarray) -> np.ndarray:
    """Interpolate the frames that were skipped or hidden, and smooth out the detector's jitter."""
    from scipy.ndimage import gaussian_filter1d  # slow to import

    frames = np.arange(path[0, FRAME], path[-1, FRAME] + 1)
    filled = np.column_stack([np.interp(frames, path[:, FRAME], column) for column in path.T])
    filled[:, FRAME] = frames
    if len(detected := path[path[:, SCORE] > 0]):  # a part split from a track may have none
        filled[:, SCORE] = np.interp(frames, detected[:, FRAME], detected[:, SCORE])
    if len(frames) > 1:
        sigma = SMOOTHING_SECONDS * (len(frames) - 1) / (path[-1, TIME] - path[0, TIME])
        reach = int(4 * sigma) + 1
        # An odd reflection continues the motion, so the ends are not pulled inwards.
        padded = np.pad(filled[:, BOX], ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        filled[:, BOX] = gaussian_filter1d(padded, sigma, axis=0)[reach:-reach]
    return filled
