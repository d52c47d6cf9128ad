"""The report's tables, as text cells that any format can show."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from statistics import mean

from benchmark.datasets import ATTRIBUTES, catalogue
from benchmark.grid.results import Result

NOTHING = "–"


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def is_numeric(self, column: int) -> bool:
        cells = [row[column].split(" ± ")[0] for row in self.rows]
        return all(cell == NOTHING or cell.lstrip("-").replace(".", "").isdigit() for cell in cells)


@dataclass(frozen=True)
class Comparison:
    """Results on the same splits of one dataset, best first."""

    ranked: list[Result]
    failed: list[Result]

    @property
    def sample(self) -> Result:
        return (self.ranked or self.failed)[0]

    @property
    def title(self) -> str:
        info = catalogue().get(self.sample.dataset)
        name = info.title if info else self.sample.dataset
        return name + " (other counts)" * bool(self.sample.data_problems)

    @property
    def as_published(self) -> bool:
        return self.sample.dataset in catalogue() and not self.sample.data_problems

    @property
    def other_versions(self) -> int:
        """How many results were made by other code than the best one."""
        return sum(result.versions != self.sample.versions for result in self.ranked)

    @property
    def split_count(self) -> int:
        return len(self.sample.per_split.get("rank1", ()))


def comparisons(results: Iterable[Result]) -> list[Comparison]:
    groups = defaultdict(list)
    for result in results:
        groups[result.dataset, result.splits_id, result.seed].append(result)
    return [
        Comparison(
            sorted((r for r in group if not r.error), key=lambda r: r.cmc, reverse=True),
            [r for r in group if r.error],
        )
        for group in groups.values()
    ]


def best_table(groups: Sequence[Comparison]) -> Table:
    """Table III of the paper, ours beside theirs."""
    lines = files(__package__).joinpath("published.csv").read_text().splitlines()
    published = {row[0]: row[1:] for row in csv.reader(lines)}
    rows = [
        [
            group.title,
            str(group.split_count),
            best.label,
            *_scores(best, "rank1", "rank5", "rank10"),
            *(published[best.dataset] if group.as_published else [NOTHING] * 4),
        ]
        for group in groups
        for best in group.ranked[:1]
    ]
    ranks = ["Rank-1", "Rank-5", "Rank-10"]
    columns = ["Dataset", "Splits", "Best here", *ranks, "Best published", *ranks]
    return Table("The best combination on each dataset", columns, rows)


def ranking_table(group: Comparison) -> Table:
    rows = [
        [r.label, *_scores(r, "rank1", "rank5", "rank10", "rank20", "map", "map_step", "minp")]
        + [f"{seconds:.2f}" for seconds in (r.fit_seconds, r.match_seconds)]
        for r in group.ranked
    ]
    columns = ["Combination", "Rank-1", "Rank-5", "Rank-10", "Rank-20", "mAP", "mAP (step)", "mINP"]
    return Table(f"{group.title}: every combination", [*columns, "Fit (s)", "Match (s)"], rows)


def grid_tables(group: Comparison) -> list[Table]:
    """Rank-1 by metric and feature, one table for each ranker."""
    by_ranker: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for r in group.ranked:
        by_ranker[r.ranker][r.metric, r.feature + r.variant] = f"{r.rank1:.1f}"
    grids = []
    for ranker, cells in by_ranker.items():
        # In order of their best result, so that the strongest corner is the top left.
        metrics, features = (dict.fromkeys(names) for names in zip(*cells, strict=True))
        rows = [[m, *(cells.get((m, feature), NOTHING) for feature in features)] for m in metrics]
        title = f"{group.title}: rank-1" + f" with {ranker}" * (list(by_ranker) != ["aver"])
        if len(cells) > 1:
            grids.append(Table(title, ["", *features], rows))
    return grids


def attribute_table(groups: Sequence[Comparison]) -> Table:
    """Table IV: each feature's best rank-1, averaged over the datasets that have an attribute.

    Single-shot and multi-shot datasets are averaged apart, since sets are far easier to match.
    """
    fullest = sorted((g for g in groups if g.ranked), key=lambda g: (g.split_count, len(g.ranked)))
    known = {catalogue()[g.sample.dataset]: g for g in fullest if g.as_published}
    features = list(dict.fromkeys(r.feature for group in known.values() for r in group.ranked))
    rows = []
    for mode, (code, meaning) in product(("single-shot", "multi-shot"), ATTRIBUTES.items()):
        having = [g for info, g in known.items() if code in info.attributes and info.mode == mode]
        if having:
            bests = [{r.feature: r.rank1 or 0 for r in reversed(g.ranked)} for g in having]
            means = [
                f"{mean(best[name] for best in bests):.1f}"
                if all(name in best for best in bests)
                else NOTHING
                for name in features
            ]
            rows.append([f"{code}, {meaning}", mode, ", ".join(g.title for g in having), *means])
    return Table("Mean rank-1 by attribute", ["Attribute", "Mode", "Datasets", *features], rows)


def _scores(result: Result, *names: str) -> list[str]:
    cells = [f"{getattr(result, name):.1f}" for name in names]
    if result.intervals:
        cells[0] += f" ± {result.intervals[names[0]]:.1f}"
    return cells
