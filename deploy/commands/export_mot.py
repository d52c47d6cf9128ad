"""`retrace export mot`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, print_table


class Ids(StrEnum):
    TRACK = "track"
    PERSON = "person"


def export_mot(
    site: SiteOption,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write <camera>.txt.")],
    ids: Annotated[
        Ids, typer.Option(help="A person's id is the same in every camera.")
    ] = Ids.TRACK,
    as_json: JsonFlag = False,
) -> None:
    """Write each camera's tracks as MOTChallenge rows."""
    import pipeline

    files = pipeline.export_mot(site, out, ids)
    if as_json:
        print_json(files)
    else:
        print_table(["Camera", "File"], files.items())
