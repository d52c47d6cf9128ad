"""What a run records. Scores are in per cent, and times in seconds."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

CMC_RANKS = 50
SCORE_NAMES = ("rank1", "rank5", "rank10", "rank20", "map", "map_step", "minp", "nauc", "pur")


class Combination(msgspec.Struct, frozen=True):
    dataset: str
    feature: str
    metric: str
    ranker: str
    pca: int | None
    strips: int | None  # None for the feature's own number

    def identity(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Combination.__struct_fields__}

    @property
    def label(self) -> str:
        """Such as "gog + kissme + srid, PCA 100"."""
        parts = [self.feature, self.metric] + [self.ranker] * (self.ranker != "aver")
        return " + ".join(parts) + self.variant

    @property
    def variant(self) -> str:
        pca = f", PCA {self.pca}" if self.pca else ""
        return pca + (f", {self.strips} strips" if self.strips else "")


class Skipped(Combination, frozen=True):
    reason: str


class RankedList(msgspec.Struct, frozen=True):
    """A probe and the top of its gallery, as image numbers."""

    probe: int
    gallery: list[int]
    correct: list[bool]
    first_match: int


class SplitResult(msgspec.Struct, frozen=True):
    """One combination on one split: the mean over its trials."""

    scores: dict[str, float]
    cmc: list[float]
    groups: dict[str, dict[str, float]]  # the scores of named groups of trials
    probes: int
    unmatched_probes: int
    fit_seconds: float
    match_seconds: float
    examples: list[RankedList] = []


class Result(Combination, frozen=True):
    """One combination over all splits. If it failed, `error` says why and the scores are None.

    `map` is trapezoidal, as in the paper and the Market-1501 kit; `map_step` is torchreid's.
    """

    rank1: float | None = None
    rank5: float | None = None
    rank10: float | None = None
    rank20: float | None = None
    map: float | None = None
    map_step: float | None = None
    minp: float | None = None
    nauc: float | None = None
    pur: float | None = None
    error: str | None = None
    intervals: dict[str, float] = {}  # half-widths of 95 % confidence intervals over the splits
    per_split: dict[str, list[float]] = {}
    groups: dict[str, dict[str, float]] = {}
    cmc: list[float] = []
    probes: int = 0  # over all trials and splits
    unmatched_probes: int = 0  # of those, the ones with no match to find, which are not scored
    describe_seconds: float | None = None  # all images
    fit_seconds: float | None = None  # a split
    match_seconds: float | None = None  # a split
    seed: int = 0
    splits: str = ""  # where they came from
    splits_id: str = ""  # equal for results that can be compared
    data_problems: list[str] = []  # how the data differs from the published dataset
    settings: dict[str, dict[str, Any]] = {}
    versions: dict[str, str] = {}
    examples: list[RankedList] = []


def summarise(splits: Sequence[SplitResult]) -> dict[str, Any]:
    """The fields of a `Result` that follow from its splits."""
    from scipy.special import stdtrit

    per_split = {name: [split.scores[name] for split in splits] for name in SCORE_NAMES}
    per_split["fit_seconds"] = [split.fit_seconds for split in splits]
    per_split["match_seconds"] = [split.match_seconds for split in splits]
    count = len(splits)
    return {name: _rounded(np.mean(values)) for name, values in per_split.items()} | {
        "per_split": {name: _rounded(values) for name, values in per_split.items()},
        "intervals": {
            name: _rounded(stdtrit(count - 1, 0.975) * np.std(per_split[name], ddof=1) / count**0.5)
            for name in (SCORE_NAMES if count > 1 else ())
        },
        "groups": {
            group: {n: _rounded(np.mean([s.groups[group][n] for s in splits])) for n in SCORE_NAMES}
            for group in splits[0].groups
        },
        "cmc": _rounded(np.mean([split.cmc for split in splits], axis=0)),
        "probes": sum(split.probes for split in splits),
        "unmatched_probes": sum(split.unmatched_probes for split in splits),
        "examples": splits[0].examples,
    }


def _rounded(values: Any) -> Any:
    return np.round(values, 4).tolist()
