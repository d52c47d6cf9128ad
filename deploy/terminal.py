"""Results go to stdout, as a table or JSON; progress and notices go to stderr."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# Names and paths come from users, so nothing in them is read as markup.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: object) -> str:
    """Without codes that a terminal would obey."""
    return _CONTROL_CODES.sub("?", str(text))


def notify(message: str) -> None:
    stderr.print(_inert(message), soft_wrap=True)


def say(message: str) -> None:
    stdout.print(_inert(message), soft_wrap=True)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, default=str))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_inert, row))
    stdout.print(table)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show a bar, moved by calling the yielded function with (done, total or None)."""
    if not stderr.is_terminal:
        yield _progress_lines(label)
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns,
        console=stderr,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines(label: str) -> Callable[[int, int | None], None]:
    """For a log file, where a bar would be noise: a line every ten seconds."""
    due = time.monotonic() + 10

    def report(done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 10
            notify(f"{label}: {done}" + (f" of {total}" if total else ""))

    return report


class NoticeHandler(logging.Handler):
    """Shows log records as notices, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        notify(self.format(record))
