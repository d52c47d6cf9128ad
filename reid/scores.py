"""How well a ranking finds the right person: CMC, mAP, mINP, nAUC and PUR.

Every score follows from the positions of a probe's true matches in its ranked gallery. Those are
found without ranking the gallery: only the distances up to the worst match are sorted, by value
alone, which is several times quicker than an ``argsort``. Ties keep gallery order.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reid.metrics import pairwise
from reid.metrics.labels import known_labels

BLOCK_DISTANCES = 2**25
"""The block of `score_vectors`: 128 MB in single precision, of which it holds up to three."""

GALLERY_CHUNK = 2**14
"""How many gallery vectors one comparison is given, which bounds the copies that it makes."""


@dataclass(frozen=True, eq=False)
class Scores:
    """The outcome of one trial. Shares are between 0 and 1.

    The arrays have one entry for each probe that has a true match in the gallery. The other
    probes take no part in any score; `unmatched_probes` counts them.
    """

    first_match: np.ndarray
    """The position of the best-placed true match, from 1."""
    ap_trapezoid: np.ndarray
    """Average precision as in the Market-1501 kit: one match at rank 2 scores 0.25."""
    ap_step: np.ndarray
    """Average precision as in scikit-learn and torchreid: one match at rank 2 scores 0.5."""
    inp: np.ndarray
    """Inverse negative penalty (Ye et al. 2021): the precision at the worst-placed true match."""
    matched: np.ndarray
    """(probes,) booleans: which of all the probes the other arrays describe."""
    gallery_size: int

    def cmc(self, max_rank: int | None = None) -> np.ndarray:
        """The share of probes matched by rank 1, 2, … `max_rank` (default: the gallery size).

        The curve stays at 1 past the end of the gallery, so trials of any size can be averaged.
        """
        length = self.gallery_size if max_rank is None else _checked_rank(max_rank)
        counts = np.bincount(self.first_match - 1, minlength=length)[:length]
        return np.cumsum(counts) / len(self.first_match)

    def rank(self, rank: int) -> float:
        """The share of probes with a true match among the first `rank` results."""
        return float(np.mean(self.first_match <= _checked_rank(rank)))

    def nauc(self, max_rank: int | None = None) -> float:
        """The normalised area under the CMC curve, up to `max_rank` or the end of the gallery."""
        return float(self.cmc(max_rank)[: self.gallery_size].mean())

    @property
    def map_trapezoid(self) -> float:
        return float(self.ap_trapezoid.mean())

    @property
    def map_step(self) -> float:
        return float(self.ap_step.mean())

    @property
    def minp(self) -> float:
        return float(self.inp.mean())

    @property
    def pur(self) -> float:
        """The proportion of uncertainty removed (Pedagadi et al. 2013): 0 at chance, 1 at best."""
        if self.gallery_size == 1:
            return 1.0
        shares = np.unique(self.first_match, return_counts=True)[1] / len(self.first_match)
        return float(1 + shares @ np.log2(shares) / np.log2(self.gallery_size))

    @property
    def unmatched_probes(self) -> int:
        return int(np.count_nonzero(~self.matched))


def score(
    distances: ArrayLike | Iterator[np.ndarray],
    probe_people: ArrayLike,
    gallery_people: ArrayLike,
    probe_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
) -> Scores:
    """Score (probes, gallery) `distances`, given whole or as an iterator over blocks of rows.

    People and cameras are numbers or text. Giving the cameras turns on the same-camera rule: a
    probe's own person, seen by the probe's own camera, is left out of that probe's gallery.

    >>> scores = score([[0.1, 0.4, 0.9]], ["ann"], ["bob", "ann", "eve"])
    >>> scores.cmc().tolist(), scores.map_trapezoid, scores.map_step
    ([0.0, 1.0, 1.0], 0.25, 0.5)
    """
    probes, gallery = _shared_codes(probe_people, gallery_people, "people")
    cameras = _camera_codes(probe_cameras, gallery_cameras, len(probes), len(gallery))
    by_person = np.argsort(gallery, kind="stable")
    starts, stops = np.searchsorted(gallery[by_person], [probes, probes + 1])
    blocks = distances if isinstance(distances, Iterator) else [np.asarray(distances)]

    positions = []
    for probe, row in enumerate(_checked_rows(blocks, len(probes), len(gallery))):
        own = by_person[starts[probe] : stops[probe]]
        excluded = cameras[1][own] == cameras[0][probe]
        positions.append(_match_positions(row, own, excluded))

    if not any(map(len, positions)):
        raise ValueError(_why_nothing_matches(share_people=bool((stops > starts).any())))
    return _summarise(positions, len(gallery))


def score_vectors(
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray],
    probes: np.ndarray,
    gallery: np.ndarray,
    probe_people: ArrayLike,
    gallery_people: ArrayLike,
    probe_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
) -> Scores:
    """`score` the distances `compare(probes, gallery)` without ever holding them all.

    `probes` and `gallery` are (n, k) vectors, and may be memory-mapped.
    """
    if len(gallery) == 0:
        raise ValueError("The gallery is empty; give at least one vector to search in.")
    chunks = [gallery[part] for part in pairwise.blocks(len(gallery), 1, GALLERY_CHUNK)]
    blocks = (
        np.hstack([compare(probes[rows], chunk) for chunk in chunks])
        for rows in pairwise.blocks(len(probes), len(gallery), BLOCK_DISTANCES)
    )
    return score(blocks, probe_people, gallery_people, probe_cameras, gallery_cameras)


def _match_positions(row: np.ndarray, own: np.ndarray, excluded: np.ndarray) -> np.ndarray:
    """The ascending positions, from 1, of the items `own` once the `excluded` ones are gone."""
    if excluded.all():
        return own[:0]
    order = np.argsort(row[own], kind="stable")
    own, excluded = own[order], excluded[order]
    values = row[own]
    contenders = row <= values[-1]
    # Picking items out costs more than sorting them, unless it leaves few.
    ranked = np.sort(row[contenders] if 8 * np.count_nonzero(contenders) < len(row) else row)
    ahead = ranked.searchsorted(values)
    for tied in np.flatnonzero(ranked.searchsorted(values, "right") - ahead > 1):
        ahead[tied] += np.count_nonzero(row[: own[tied]] == values[tied])
    return (ahead + 1 - np.cumsum(excluded))[~excluded]


def _summarise(positions: list[np.ndarray], gallery_size: int) -> Scores:
    counts = np.array([len(found) for found in positions])
    matched = counts > 0
    counts = counts[matched]
    starts = np.cumsum(counts) - counts
    position = np.concatenate(positions)
    earlier_matches = np.arange(len(position)) - np.repeat(starts, counts)
    precision = (earlier_matches + 1) / position
    precision_before = np.where(position > 1, earlier_matches / np.maximum(position - 1, 1), 1)
    return Scores(
        first_match=position[starts],
        ap_trapezoid=np.add.reduceat((precision + precision_before) / 2, starts) / counts,
        ap_step=np.add.reduceat(precision, starts) / counts,
        inp=precision[starts + counts - 1],
        matched=matched,
        gallery_size=gallery_size,
    )


def _checked_rows(blocks: Iterable[np.ndarray], probes: int, gallery: int) -> Iterator[np.ndarray]:
    expected = f"{probes} probes and {gallery} gallery items need ({probes}, {gallery}) distances"
    seen = 0
    for block in blocks:
        if block.ndim != 2 or block.shape[1] != gallery or seen + len(block) > probes:
            raise ValueError(f"The labels of {expected}; got {block.shape} at row {seen}.")
        for row in block:
            if np.isnan(row.min(initial=0)):
                raise ValueError(f"The distances of probe {seen} hold NaN; check its features.")
            seen += 1
            yield row
    if seen < probes:
        raise ValueError(f"The labels of {expected}; got only {seen} rows.")


def _shared_codes(probes: ArrayLike, gallery: ArrayLike, what: str) -> list[np.ndarray]:
    """Both lists of labels as integers, equal where the labels are."""
    if np.ndim(probes) != 1 or np.ndim(gallery) != 1:
        raise ValueError(
            f"Give {what} as flat lists with one label an item; "
            f"got shapes {np.shape(probes)} and {np.shape(gallery)}."
        )
    probes = known_labels(probes, f"probe {what}")
    gallery = known_labels(gallery, f"gallery {what}")
    codes = np.unique(np.concatenate([probes, gallery]), return_inverse=True)[1]
    return np.split(codes, [len(probes)])


def _camera_codes(
    probe_cameras: ArrayLike | None, gallery_cameras: ArrayLike | None, probes: int, gallery: int
) -> list[np.ndarray]:
    if probe_cameras is None and gallery_cameras is None:
        return [np.zeros(probes, bool), np.ones(gallery, bool)]
    if probe_cameras is None or gallery_cameras is None:
        raise ValueError("Only one side has cameras; give them for probes and gallery, or neither.")
    codes = _shared_codes(probe_cameras, gallery_cameras, "cameras")
    if (len(codes[0]), len(codes[1])) != (probes, gallery):
        raise ValueError(
            f"Got {len(codes[0])} and {len(codes[1])} cameras for {probes} probes and {gallery} "
            "gallery items; give one camera for each."
        )
    return codes


def _checked_rank(rank: int) -> int:
    if rank < 1:
        raise ValueError(f"Ranks count from 1; got {rank}.")
    return rank


def _why_nothing_matches(share_people: bool) -> str:
    if share_people:
        return (
            "The same-camera rule removed every true match: no probe's person is in the gallery "
            "under another camera. To turn the rule off, score without cameras."
        )
    return "No probe's person is in the gallery; check that both use the same labels."
