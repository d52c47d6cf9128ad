"""Reads a CSV file as a spreadsheet saves it: any usual separator, a title, empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

SEPARATORS = ",;\t|"
MAX_BYTES = 500_000_000
MAX_LINES_ABOVE_HEADER = 50


def read_table(path: Path, wanted: dict[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells. `wanted` gives the accepted headings of each column."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a manifest.")
    try:
        lines = io.StringIO(path.read_text("utf-8-sig")).readlines()
        start, separator, header, columns = _find_header(path, lines, wanted)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if not any(cells) or cells == header or _is_comment(cells):
                continue
            line = start + reader.line_num
            if any(cells[len(header) :]):
                raise ValueError(
                    f"{path}, line {line}: more cells than headings; "
                    f"put quotes around values that contain {separator!r}."
                )
            cells += [""] * len(header)
            yield line, {column: cells[index] for column, index in columns.items()}
    except (UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"{path} is not UTF-8 CSV text; save it as 'CSV UTF-8'.") from error


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _find_header(
    path: Path, lines: list[str], wanted: dict[str, str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, the separator, the headings, and the columns that we use."""
    for number, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER], 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
            columns = {}
            for column, accepted in wanted.items():
                if heading := next((name for name in accepted.split() if name in headings), None):
                    if headings.count(heading) > 1:
                        raise ValueError(f"{path} has two columns called {heading}; rename one.")
                    columns[column] = headings.index(heading)
            if "person" in columns and len(columns) > 1:
                return number, separator, [cell.strip() for cell in cells], columns
    raise ValueError(
        f"{path} has no header that names its columns. Start it with: path,person,camera "
        "(and optionally split)."
    )
