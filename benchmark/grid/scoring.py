"""Fits and scores the matchers that share one feature, one PCA and one split."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmark.datasets import Protocol
from benchmark.datasets.dataset import Records
from benchmark.grid.executors import describe_error
from benchmark.grid.features import FeatureTable
from benchmark.grid.results import CMC_RANKS, SCORE_NAMES, RankedList, SplitResult
from benchmark.grid.split_vectors import vectors_for
from benchmark.splits import Split, Trial
from reid import Matcher
from reid.atomic import write_atomically
from reid.metrics import Samples
from reid.scores import Scores, score, score_vectors

TWO_VIEW_LEARNERS = ("KCCA", "RankSVM")
EXAMPLES_OF_EACH_KIND = 3
EXAMPLE_LENGTH = 10

type Embedded = np.ndarray | list[np.ndarray]
type Outcome = SplitResult | str  # or why it failed


@dataclass(frozen=True, eq=False)
class Cell:
    """One combination on one split, and the cache file for its result."""

    matcher: Matcher
    path: Path

    def cached(self) -> SplitResult | None:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=SplitResult)
        except FileNotFoundError, msgspec.DecodeError:
            return None


@dataclass(frozen=True, eq=False)
class ScoreTask:
    """Cells whose matchers differ only in metric and ranker, with rankers that pool alike."""

    cells: Sequence[Cell]
    table: FeatureTable
    records: Records
    protocol: Protocol
    split: Split

    def __call__(self, threads: int) -> dict[Path, Outcome]:
        # A task that lost its worker comes back with some of its cells done.
        outcomes: dict[Path, Outcome] = {c.path: done for c in self.cells if (done := c.cached())}
        if remaining := [cell for cell in self.cells if cell.path not in outcomes]:
            outcomes.update(self._score_cells(remaining))
        return outcomes

    def _score_cells(self, cells: list[Cell]) -> Iterator[tuple[Path, Outcome]]:
        train, test = self.split.train, self.split.test_records()
        people = self.records.people[train]
        vectors = vectors_for(self.table, self.records, self.protocol.multi_shot, cells[0].matcher)
        training = vectors.samples(train)

        started = time.perf_counter()
        shared = cells[0].matcher.replace(metric="l2").fit_features(training, people)
        if shared.normaliser_ is not None:
            training = Samples(shared.normalise(training))
        shared_seconds = time.perf_counter() - started

        for _, group in itertools.groupby(cells, lambda cell: id(cell.matcher.metric)):
            alike = list(group)
            matcher = shared.replace(metric=alike[0].matcher.metric)
            cameras = self._cameras_for(matcher)
            try:
                started = time.perf_counter()
                matcher.fit_metric(training, people, cameras[train])
                fitted = time.perf_counter()
                embedded = vectors.embed(matcher, test, cameras[test])
                seconds = shared_seconds + fitted - started, time.perf_counter() - fitted
            except Exception as error:  # one learner's failure must not stop the others
                yield from ((cell.path, describe_error(error)) for cell in alike)
                continue
            for cell in alike:
                try:
                    ranked = matcher.replace(ranker=cell.matcher.ranker)
                    result = self._evaluate(ranked, test, embedded, *seconds)
                except Exception as error:
                    yield cell.path, describe_error(error)
                else:
                    write_atomically(cell.path, msgspec.json.encode(result))
                    yield cell.path, result

    def _cameras_for(self, matcher: Matcher) -> np.ndarray:
        if self.protocol.probe_camera and type(matcher.metric).__name__ in TWO_VIEW_LEARNERS:
            return (self.records.cameras != self.protocol.probe_camera).astype(int)
        return self.records.cameras

    def _evaluate(
        self,
        matcher: Matcher,
        test: np.ndarray,
        embedded: Embedded,
        fit_seconds: float,
        embed_seconds: float,
    ) -> SplitResult:
        started = time.perf_counter()
        groups: dict[str, list[tuple[Trial, Scores]]] = {"": []}
        examples: list[RankedList] = []
        probes = unmatched = 0
        for trial in self.split.trials:
            people = self.records.people[trial.probes], self.records.people[trial.gallery]
            if not trial.group:
                probes += len(trial.probes)
            if not np.isin(*people).any():
                unmatched += 0 if trial.group else len(trial.probes)
                continue
            sides = [_select(embedded, test, side) for side in (trial.probes, trial.gallery)]
            labels = [*people]
            if self.protocol.same_camera_rule:
                labels += self.records.cameras[trial.probes], self.records.cameras[trial.gallery]
            if self.protocol.multi_shot:
                distances = matcher.compare_sets(*sides)
                scores = score(distances, *labels)
            else:
                scores = score_vectors(matcher.compare, sides[0], sides[1], *labels)
            groups.setdefault(trial.group, []).append((trial, scores))
            if trial.group:
                continue
            unmatched += scores.unmatched_probes
            if not examples and len(shown := _probes_to_show(scores)):
                rows = (
                    distances[shown]
                    if self.protocol.multi_shot
                    else matcher.compare(sides[0][shown], sides[1])
                )
                examples = [
                    self._ranked_list(trial, *pair) for pair in zip(shown, rows, strict=True)
                ]

        main = groups.pop("")
        return SplitResult(
            scores=_mean_scores(main),
            cmc=_mean(main, [scores.cmc(CMC_RANKS) for _, scores in main]),
            groups={name: _mean_scores(trials) for name, trials in groups.items()},
            probes=probes,
            unmatched_probes=unmatched,
            fit_seconds=fit_seconds,
            match_seconds=embed_seconds + time.perf_counter() - started,
            examples=examples,
        )

    def _ranked_list(self, trial: Trial, position: int, distances: np.ndarray) -> RankedList:
        records, probe = self.records, trial.probes[position]
        ranked = trial.gallery[np.argsort(distances, kind="stable")]
        correct = records.people[ranked] == records.people[probe]
        if self.protocol.same_camera_rule:
            kept = ~correct | (records.cameras[ranked] != records.cameras[probe])
            ranked, correct = ranked[kept], correct[kept]
        shown = np.r_[probe, ranked[:EXAMPLE_LENGTH]]
        first, *rest = (records.starts[shown] + records.sizes(shown) // 2).tolist()
        return RankedList(first, rest, correct[:EXAMPLE_LENGTH].tolist(), int(correct.argmax()) + 1)


def _select(embedded: Embedded, test: np.ndarray, records: np.ndarray) -> Any:
    rows = np.searchsorted(test, records)
    if isinstance(embedded, list):
        return [embedded[row] for row in rows]
    # A slice leaves a gallery that lives on disk where it is.
    return embedded[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else embedded[rows]


def _probes_to_show(scores: Scores) -> np.ndarray:
    """Successes, then failures from a near miss to the worst."""
    order = np.argsort(scores.first_match, kind="stable")
    kinds = np.split(order, [np.count_nonzero(scores.first_match == 1)])
    picks = [
        kind[np.unique(np.linspace(0, len(kind) - 1, EXAMPLES_OF_EACH_KIND).astype(int))]
        for kind in kinds
        if len(kind)
    ]
    return np.flatnonzero(scores.matched)[np.concatenate(picks)]


def _mean_scores(trials: list[tuple[Trial, Scores]]) -> dict[str, float]:
    rows = [
        [*map(s.rank, (1, 5, 10, 20)), s.map_trapezoid, s.map_step, s.minp, s.nauc(), s.pur]
        for _, s in trials
    ]
    return dict(zip(SCORE_NAMES, _mean(trials, rows), strict=True))


def _mean(trials: list[tuple[Trial, Scores]], shares: Sequence[Any]) -> list[float]:
    return (100 * np.average(shares, 0, [trial.weight for trial, _ in trials])).tolist()
