"""Run the commands of docs/walkthrough.md, and put their output in the page.

From the project's root: `python -m deploy.measure.walkthrough FOLDER_OF_OFFICE_VIDEOS`
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from reid.atomic import write_atomically

_BLOCK = re.compile(r"```console\n\$ ((?:.*\\\n)*.*)\n(?:(?!```).*\n)*```")
_TIMING = re.compile(r"\d+ frames in .* a second\.\n")


def follow(page: str, office: Path, folder: Path) -> str:
    """Run each `console` block's command in `folder`, and return the page with what it printed."""
    (folder / "office").symlink_to(office.resolve())
    settings = {"XDG_CACHE_HOME": str(folder / "cache"), "COLUMNS": "100"}

    def run(block: re.Match[str]) -> str:
        _, *words = shlex.split(block[1].replace("\\\n", " "))
        printed = subprocess.run(
            [sys.executable, "-m", "deploy", *words],
            cwd=folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
        ).stdout
        lines = "\n".join(line.rstrip() for line in _TIMING.sub("", printed).splitlines()).strip(
            "\n"
        )
        return "\n".join(["```console", f"$ {block[1]}", re.sub(r"\n{3,}", "\n\n", lines), "```"])

    return _BLOCK.sub(run, page)


def main(office: Path, page: Path = Path("docs/walkthrough.md")) -> None:
    """Bring the walk-through's output up to date."""
    with TemporaryDirectory() as folder:
        write_atomically(page, follow(page.read_text("utf-8"), office, Path(folder)))


if __name__ == "__main__":
    typer.run(main)
