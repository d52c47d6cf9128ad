"""Works out which cells of the grid are not in the cache, and has them computed."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.datasets import Dataset
from benchmark.grid.combinations import Experiment
from benchmark.grid.executors import Executor, Failure
from benchmark.grid.features import DescribeTask, FeatureStore, FeatureTable
from benchmark.grid.keys import digest, scoring_code
from benchmark.grid.scoring import Cell, Outcome, ScoreTask
from benchmark.pooling import Pool
from benchmark.splits import Split, encode_splits

type Progress = Callable[[int, int | None], None]


class Grid:
    """Experiments × splits. Each cell is saved when it is done, so a killed run resumes."""

    def __init__(
        self,
        dataset: Dataset,
        splits: Sequence[Split],
        experiments: Sequence[Experiment],
        cache_folder: Path,
        pool: Pool,
    ) -> None:
        self._dataset, self._splits = dataset, splits
        self._store = FeatureStore(dataset, cache_folder, pool)
        tables_of = cache(lambda choice: self._store.tables(choice, splits))
        table_key = cache(lambda table: digest([chunk.name for chunk in table.chunks]))
        part_key = cache(digest)
        split_keys = [
            digest(encode_splits([split], dataset.records), dataset.protocol, scoring_code())
            for split in splits
        ]

        self.tables: dict[Experiment, list[FeatureTable]] = {}
        self._cells: dict[Experiment, list[Cell]] = {}
        for experiment in experiments:
            matcher = experiment.matcher
            parts = [part_key(part) for part in (matcher.feature, matcher.metric, matcher.ranker)]
            self.tables[experiment] = tables_of(experiment.feature)
            keys = [
                digest(table_key(table), split_key, parts, matcher.pca)
                for table, split_key in zip(self.tables[experiment], split_keys, strict=True)
            ]
            paths = [cache_folder / "scores" / key[:2] / f"{key}.json" for key in keys]
            self._cells[experiment] = [Cell(matcher, path) for path in paths]
        cells = itertools.chain.from_iterable(self._cells.values())
        self._outcomes: dict[Path, Outcome] = {c.path: done for c in cells if (done := c.cached())}

    @property
    def images_key(self) -> str:
        """Tells apart datasets that have the same name and labels."""
        return digest(self._store.contents) if self._dataset.has_images else ""

    def outcomes(self, experiment: Experiment) -> list[Outcome]:
        return [self._outcomes[cell.path] for cell in self._cells[experiment]]

    def compute(self, executor: Executor, progress: Progress) -> None:
        scoring = self._score_tasks(executor.workers)
        describing = self._describe_tasks(scoring)
        total = len(describing) + sum(len(task.cells) for task in scoring)
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            progress(done, total)

        advance(0)
        broken: dict[Path, Failure] = {}
        for task, outcome in _run_surviving_crashes(executor, describing, lambda task: [task]):
            if isinstance(outcome, Failure):
                broken |= dict.fromkeys(task.chunks, outcome)
            advance(1)

        runnable = []
        for task in scoring:
            if failure := next((broken[c] for c in task.table.chunks if c in broken), None):
                advance(self._record(task, failure))
            else:
                runnable.append(task)
        for task, outcome in _run_surviving_crashes(executor, runnable, _one_cell_each):
            advance(self._record(task, outcome))

    def _record(self, task: ScoreTask, outcome: dict[Path, Outcome] | Failure) -> int:
        if isinstance(outcome, Failure):
            outcome = {cell.path: outcome.message for cell in task.cells}
        self._outcomes.update(outcome)
        return len(task.cells)

    def _score_tasks(self, workers: int) -> list[ScoreTask]:
        """Tasks of one feature and pooling stay together, for the vectors that workers keep."""
        groups: dict[Any, dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        tables = {}
        for experiment, cells in self._cells.items():
            key = experiment.feature, experiment.matcher.ranker.pooling, experiment.matcher.pca
            tables[key] = self.tables[experiment]
            for number, cell in enumerate(cells):
                if cell.path not in self._outcomes:
                    groups[key][number].append(cell)
        records, protocol = self._dataset.records, self._dataset.protocol
        tasks = [
            ScoreTask(cells, tables[key][number], records, protocol, self._splits[number])
            for key, by_split in groups.items()
            for number, cells in by_split.items()
        ]
        if not tasks or len(tasks) >= workers:
            return tasks
        pieces = -(-workers // len(tasks))
        return [piece for task in tasks for piece in _divide(task, pieces)]

    def _describe_tasks(self, scoring: list[ScoreTask]) -> list[DescribeTask]:
        users = {task.table: task for task in scoring}.values()
        return [
            describing
            for task in users
            for describing in self._store.tasks(
                task.cells[0].matcher.feature, task.table, task.split
            )
        ]


def _divide(task: ScoreTask, pieces: int) -> list[ScoreTask]:
    """Deal a task's metrics out, each with all its rankers."""
    metrics = [list(g) for _, g in itertools.groupby(task.cells, lambda c: id(c.matcher.metric))]
    hands = [list(itertools.chain(*metrics[first::pieces])) for first in range(pieces)]
    return [replace(task, cells=cells) for cells in hands if cells]


def _one_cell_each(task: ScoreTask) -> list[ScoreTask]:
    return [replace(task, cells=[cell]) for cell in task.cells]


def _run_surviving_crashes(
    executor: Executor, tasks: Sequence[Any], smallest_parts: Callable[[Any], Sequence[Any]]
) -> Any:
    """Yield (task, outcome). After a crash, suspects run alone and in parts to find the cause."""
    suspects: list[Any] = []
    for task, outcome in executor.run(tasks):
        if isinstance(outcome, Failure) and outcome.crashed:
            suspects += smallest_parts(task)
        else:
            yield task, outcome
    for suspect in suspects:
        yield from executor.run([suspect])
