"""MOTChallenge text files: one box a line, as frame,id,left,top,width,height,score,x,y,z."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reid.atomic import replacing

type Rows = NDArray[np.float64]

_FORM = "frame,id,left,top,width,height[,score]"
_LINE = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.6g,-1,-1,-1\n"
_LINES_AT_ONCE = 10_000
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?=([A-Z/0]+[!?]|N/A)[,;|\t])")  # #REF! starts no comment
# For each column, what headers call it (letters and digits only), the likeliest first.
_TITLES = (
    ("frame", "frameid", "framenumber", "frameno"),
    ("id", "trackid", "track", "objectid", "personid", "identity"),
    ("left", "bbleft", "bboxleft", "xmin", "x1", "x"),
    ("top", "bbtop", "bboxtop", "ymin", "y1", "y"),
    ("width", "bbwidth", "bboxwidth", "w"),
    ("height", "bbheight", "bboxheight", "h"),
    ("score", "conf", "confidence"),
)
_CORNER_TITLES = {"right", "bottom", "x2", "y2", "xmax", "ymax"}


def read_mot(path: str | os.PathLike[str]) -> Rows:
    """Read boxes as an (n, 7) array of frame, id, left, top, width, height, score, in file order.

    Commas, semicolons, tabs, bars or spaces may separate the columns. Titles above the rows, empty
    rows and # comments are skipped, and a header that names the columns gives their order.
    Without a score column the score is 1.
    """
    try:
        text = Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    text = _SPREADSHEET_ERROR.sub("", text)
    lines = text.replace('"', "").replace("\N{MINUS SIGN}", "-").split("\n")
    filled = [at for at, line in enumerate(lines) if line.lstrip(",;| \t\xa0")[:1] not in "#"]
    start = next((count for count, at in enumerate(filled) if _is_row(lines[at])), len(filled))
    header = lines[filled[start - 1]] if start else ""
    body = filled[start:]
    if not body:
        if filled and _named_columns(header, path) is None:
            raise ValueError(f"{path} holds no rows of {_FORM}. Give a MOTChallenge file.")
        return np.empty((0, 7))
    columns = _named_columns(header, path) or _leading_columns([lines[at] for at in body[:10]])
    rows = np.ones((len(body), 7))
    for at in range(0, len(body), _LINES_AT_ONCE):
        chosen = body[at : at + _LINES_AT_ONCE]
        rows[at : at + len(chosen), : len(columns)] = _parse(lines, chosen, columns, path)
    return rows


def write_mot(path: str | os.PathLike[str], rows: Rows | Iterable[Rows]) -> None:
    """Write an (n, 7) array, or a stream of them, in the ten-column form. The file appears whole.

    Boxes keep two decimals and scores six digits.
    """
    with replacing(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        for given in [rows] if isinstance(rows, np.ndarray) else rows:
            block = np.asarray(given, np.float64)
            if block.size == 0:
                continue
            if block.ndim != 2 or block.shape[1] != 7:
                raise ValueError(f"Rows for {path} must have the shape (n, 7), not {block.shape}.")
            if not np.isfinite(block).all():
                raise ValueError(f"Rows for {path} must be finite, but some are NaN or infinite.")
            for at in range(0, len(block), _LINES_AT_ONCE):
                part = block[at : at + _LINES_AT_ONCE]
                file.write(_LINE * len(part) % tuple(part.ravel().tolist()))


def _separator(line: str) -> str | None:
    """The mark between columns, or None for spaces. A comma beside another mark is decimal."""
    line = line.strip()
    for mark in ";|\t":
        if line.count(mark) >= 5 and f",{mark}" not in line:
            return mark
    spaced = len(line.split()) >= 6 and ", " not in line
    return "," if "," in line and not spaced else None


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.partition("#")[0].split(_separator(line))]


def _is_row(line: str) -> bool:
    fields = [field for field in _fields(line) if field]
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return numbers >= 2 and 2 * numbers > len(fields)


def _leading_columns(rows: list[str]) -> list[int]:
    """The columns after any empty ones, which must be empty in all these rows."""
    fields = _fields(rows[0])
    first = min(next((at for at, one in enumerate(_fields(row)) if one), 0) for row in rows)
    return list(range(first, first + (7 if any(fields[first + 6 : first + 7]) else 6)))


def _named_columns(header: str, path: object) -> list[int] | None:
    titles = [re.sub(r"[\W_]", "", field.casefold()) for field in _fields(header)]
    found = [
        next((titles.index(name) for name in names if name in titles), None) for names in _TITLES
    ]
    if None not in found[:6]:
        columns = [column for column in found if column is not None]
        # In the usual order, the seventh column is the score whatever it is called.
        unnamed_score = columns == list(range(6)) and any(titles[6:7])
        return [*columns, 6] if unnamed_score else columns
    moved = any(column not in (None, place) for place, column in enumerate(found[:2]))
    if _CORNER_TITLES.intersection(titles) or (moved and len(titles) >= 6):
        raise ValueError(f"{path} has the columns {header.strip()!r}. Give it {_FORM}.")
    return None


def _parse(lines: list[str], chosen: list[int], columns: list[int], path: object) -> Rows:
    """The `columns` of the `chosen` lines; a failing batch is halved until one line is to blame."""
    separator = _separator(lines[chosen[0]])
    texts = [lines[at] if separator == "," else lines[at].replace(",", ".") for at in chosen]
    try:
        values = np.loadtxt(texts, delimiter=separator, usecols=columns, ndmin=2)
        if np.isfinite(values).all() and not (values[:, :2] % 1).any():
            return values
    except ValueError:
        pass
    if len(chosen) == 1:
        raise ValueError(
            f"Line {chosen[0] + 1} of {path} is {lines[chosen[0]].strip()[:80]!r}, not the "
            f"numbers {_FORM} with a whole frame and id. Correct or remove it."
        )
    halves = chosen[: len(chosen) // 2], chosen[len(chosen) // 2 :]
    return np.vstack([_parse(lines, half, columns, path) for half in halves])
