"""Options that several commands share."""

from mimetypes import guess_type
from pathlib import Path
from typing import Annotated

import typer

SiteOption = Annotated[Path, typer.Option("--site", metavar="DIR", help="The site's folder.")]
FpsOption = Annotated[
    float | None, typer.Option(help="Frames a second, where the source's own timing is wrong.")
]


def refuse_overwriting(outputs: list[Path | None], inputs: list[str | Path | None]) -> None:
    """A slip such as `--out video.mp4` must not cost anyone their footage."""
    taken = {Path(given).resolve() for given in inputs if given}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise ValueError(f"Writing {output} would replace another file of this command.")
        taken.add(output.resolve())


def check_rows_file(out: Path) -> None:
    if (guess_type(out)[0] or "").startswith(("video/", "image/")):
        raise ValueError(f"--out gets rows of text, so name it .txt, not {out}. See --render.")
