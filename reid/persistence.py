"""Rank persistence: how long a true match stays in the top k while the gallery grows.

Karanam, Lam and Radke, "Rank Persistence: Assessing the Temporal Performance of Real-World Person
Re-Identification", ICDSC 2017. CMC asks whether the match is listed in a fixed gallery. An operator
also needs it to be there still when they look, after more strangers have walked by.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Persistence:
    """One value for each probe."""

    seconds: np.ndarray
    """The longest unbroken time with a true match in the top k; NaN if it has no true match."""
    listed: np.ndarray
    """Whether a true match was ever in the top k."""
    lasted: np.ndarray
    """Whether one is there at the end, so that a longer recording could give a longer time."""

    def curve(self, durations: ArrayLike) -> np.ndarray:
        """The share of probes with a true match that kept one listed for at least each duration."""
        scored = ~np.isnan(self.seconds)
        if not scored.any():
            raise ValueError("No probe has a true match in the gallery, so there is no curve.")
        kept = self.seconds[scored] >= np.asarray(durations, float)[..., None]
        return (kept & self.listed[scored]).mean(axis=-1)


def rank_persistence(
    distances: ArrayLike,
    is_match: ArrayLike,
    arrivals: ArrayLike,
    k: int = 10,
    end: float | None = None,
    ignore: ArrayLike | None = None,
) -> Persistence:
    """Replay a growing gallery. A stranger at the same distance ranks ahead of the match.

    Args:
        distances: (probes, gallery); smaller is more alike.
        is_match: (probes, gallery), true for the probe's own person. The best so far counts.
        arrivals: (gallery,) the time in seconds at which each entry joins, in any order.
        end: When the observation ends; by default, at the last arrival.
        ignore: (probes, gallery), true for entries that a probe is not compared with.

    The match arrives at 10 s, and the second nearer stranger pushes it out of the top 2 at 70 s:

    >>> distances, is_match = [[0.5, 0.2, 0.9, 0.3]], [[True, False, False, False]]
    >>> rank_persistence(distances, is_match, arrivals=[10, 30, 50, 70], k=2, end=100).seconds
    array([60.])
    """
    distances, arrivals = np.asarray(distances), np.asarray(arrivals, float)
    is_match = np.asarray(is_match, bool)
    used = np.ones_like(is_match) if ignore is None else ~np.asarray(ignore, bool)
    if not (distances.shape == is_match.shape == used.shape == (len(distances), *arrivals.shape)):
        raise ValueError(
            f"distances {distances.shape}, is_match {is_match.shape} and ignore {used.shape} must "
            f"be (probes, gallery), and arrivals {arrivals.shape} must be (gallery,)."
        )
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    if np.isnan(distances).any() or not np.isfinite(arrivals).all():
        raise ValueError("The distances or arrivals hold NaN. Leave those entries out.")
    end = arrivals.max(initial=-np.inf) if end is None else end
    order = np.argsort(arrivals, kind="stable")
    order = order[arrivals[order] <= end]
    times = arrivals[order]
    seconds, (listed, lasted) = np.full(len(used), np.nan), np.zeros((2, len(used)), bool)
    for probe, row in enumerate(distances):
        rows = used[probe, order]
        if (matches := is_match[probe, order][rows]).any():
            spells = _spells(row[order][rows], matches, times[rows], k)
            seconds[probe] = max((min(stop, end) - start for start, stop in spells), default=0)
            listed[probe] = bool(spells)
            lasted[probe] = bool(spells) and spells[-1][1] == np.inf
    return Persistence(seconds, listed, lasted)


def _spells(
    distances: np.ndarray, is_match: np.ndarray, times: np.ndarray, k: int
) -> list[tuple[float, float]]:
    """From when to when a match is listed, for one probe and a gallery in order of arrival."""
    spells: list[tuple[float, float]] = []
    best = None
    for distance, start in zip(distances[is_match], times[is_match], strict=True):
        if best is not None and distance >= best:
            continue
        best = distance
        ahead = times[~is_match & (distances <= distance)]
        stop = ahead[k - 1] if len(ahead) >= k else np.inf
        if spells and start <= spells[-1][1]:
            spells[-1] = spells[-1][0], stop
        elif start < stop:
            spells.append((start, stop))
    return spells
