"""A folder of results that grows run by run, and the page and tables made from it."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchmark.datasets import Dataset
from benchmark.grid.keys import digest
from benchmark.grid.results import Result, Skipped
from benchmark.report import formats, tables
from benchmark.report.pictures import PicturedList, picture_lists
from benchmark.report.tables import Comparison
from reid.atomic import write_atomically

__all__ = ["ReportFolder"]

FORMAT = "retrace-results-1"


class ResultsFile(msgspec.Struct):
    format: str
    results: list[Result]
    skipped: list[Skipped]


class ReportFolder:
    """Holds report.html, results.json, results.csv, tables.tex, tables.md and splits/."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.read()

    def read(self) -> ResultsFile:
        path = self.folder / "results.json"
        if not path.exists():
            return ResultsFile(FORMAT, [], [])
        try:
            file = msgspec.json.decode(path.read_bytes(), type=ResultsFile)
        except msgspec.DecodeError as error:
            raise ValueError(
                f"{path} is not from `retrace bench` ({error}); move it, or choose another --out."
            ) from error
        if file.format != FORMAT:
            raise ValueError(
                f"{path} has the format {file.format!r}, not {FORMAT!r}; choose another --out."
            )
        return file

    def add(
        self,
        dataset: Dataset,
        split_file: bytes,
        results: Sequence[Result],
        skipped: Sequence[Skipped],
    ) -> None:
        """Merge a run, which replaces the same combinations on the same splits, and rebuild."""
        earlier = self.read()
        merged = {
            (*result.identity().values(), result.splits_id, result.seed): result
            for result in [*earlier.results, *results]
        }
        tried = [result.identity() for result in results]
        still_invalid = [entry for entry in earlier.skipped if entry.identity() not in tried]
        invalid = list(dict.fromkeys([*still_invalid, *skipped]))
        file = ResultsFile(FORMAT, list(merged.values()), invalid)
        write_atomically(self.folder / "results.json", msgspec.json.encode(file))
        write_atomically(self.folder / "splits" / f"{_stem(results[0])}.json", split_file)

        groups = tables.comparisons(file.results)
        for best in (result for group in groups for result in group.ranked[:1]):
            if dataset.has_images and any(best is result for result in results):
                lists = picture_lists(best, dataset.images)
                write_atomically(self._pictures_path(best), msgspec.json.encode(lists))
        self._write_outputs(file, groups)

    def _write_outputs(self, file: ResultsFile, groups: list[Comparison]) -> None:
        from benchmark.report.page import render_page  # loads Matplotlib

        grids = [table for group in groups for table in tables.grid_tables(group)]
        shown = [tables.best_table(groups), tables.attribute_table(groups), *grids]
        shown = [table for table in shown if table.rows]
        write_atomically(self.folder / "results.csv", formats.as_csv(file.results))
        write_atomically(self.folder / "tables.tex", formats.as_latex(shown))
        write_atomically(self.folder / "tables.md", formats.as_markdown(shown))
        page = render_page(groups, file.skipped, self._pictures)
        write_atomically(self.folder / "report.html", page)

    def _pictures(self, group: Comparison) -> list[PicturedList]:
        path = self._pictures_path(group.sample)
        if not path.is_file():
            return []
        return msgspec.json.decode(path.read_bytes(), type=list[PicturedList])

    def _pictures_path(self, result: Result) -> Path:
        key = digest(result.label, result.examples)[:8]
        return self.folder / "pictures" / f"{_stem(result)}-{key}.json"


def _stem(result: Result) -> str:
    return re.sub(r"[^\w-]+", "-", result.dataset)[:60] + f"-{result.splits_id}"
