"""Each camera's light and colour shift all its descriptors alike. Its mean estimates that shift.

The mean of a camera that has seen two people is mostly those people, and subtracting it would
erase them. So each estimate leans on a broader one until it has tracks enough of its own: the mean
around a moment on the camera's, and the camera's on the site's. No labels are needed.
"""

from collections.abc import Sequence

import numpy as np

type Totals = tuple[np.ndarray, int, int]
"""The sum (d,) of some crops' vectors, the number of those crops, and of their tracks."""

REACH = 2
"""A period's mean depends on this many periods to either side."""

FADING = 0.4  # the weight of a period next door, beside the period's own
FROM_SITE = 3  # a camera's mean leans on the site's as if on this many tracks
FROM_CAMERA = 8  # light changes less than cameras differ, so it takes more tracks to show


def site_mean(site: Totals) -> np.ndarray:
    """What to subtract from vectors of no known camera."""
    total, crops, _ = site
    return np.asarray(total, np.float64) / max(crops, 1)


def local_means(
    numbers: np.ndarray,
    sums: np.ndarray,
    crop_counts: np.ndarray,
    track_counts: np.ndarray,
    camera: Totals,
    site: Totals,
) -> np.ndarray:
    """What to subtract, (p, d), from the vectors of each of p periods of one camera.

    Args:
        numbers: (p,) ascending; periods that follow each other differ by 1.
        sums, crop_counts, track_counts: The (p, d), (p,) and (p,) totals of each period.
        camera, site: The totals over all time, of this camera and of every camera.

    >>> day, night = 1000 * np.array([[5.0], [1.0]])
    >>> counts, always = np.array([1000, 1000]), (day + night, 2000, 2000)
    >>> numbers, sums = np.array([0, 72]), np.array([day, night])
    >>> local_means(numbers, sums, counts, counts, always, always).round(1)
    array([[5.],
           [1.]])
    """
    numbers = np.asarray(numbers)
    periods = np.column_stack([sums, crop_counts, track_counts]).astype(np.float64)
    around = periods.copy()
    for step in range(1, REACH + 1):
        apart = (numbers[step:] - numbers[:-step])[:, None]
        weights = np.where(apart <= REACH, FADING**apart, 0)
        around[step:] += weights * periods[:-step]
        around[:-step] += weights * periods[step:]
    overall = _leaning(*camera, site_mean(site), FROM_SITE)
    return _leaning(around[:, :-2], around[:, -2:-1], around[:, -1:], overall, FROM_CAMERA)


def centre_by_camera(sets: Sequence[np.ndarray], cameras: np.ndarray) -> list[np.ndarray]:
    """Each track's (n_i, d) vectors less the mean, over all time, of its camera in `cameras`."""
    sums, crops = np.array([one.sum(0, np.float64) for one in sets]), np.array([*map(len, sets)])
    site, means = site_mean((sums.sum(0), crops.sum(), len(sets))), {}
    for camera in np.unique(cameras):
        rows = cameras == camera
        means[camera] = _leaning(sums[rows].sum(0), crops[rows].sum(), rows.sum(), site, FROM_SITE)
    return [
        one - means[camera].astype(one.dtype) for one, camera in zip(sets, cameras, strict=True)
    ]


def _leaning(
    total: np.ndarray,
    crops: np.ndarray | int,
    tracks: np.ndarray | int,
    broader: np.ndarray,
    borrowed: int,
) -> np.ndarray:
    trust = tracks / (tracks + borrowed)
    return broader + trust * (total / np.maximum(crops, 1e-9) - broader)
