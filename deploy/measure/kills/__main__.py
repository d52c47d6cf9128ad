import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from deploy.measure.kills.trial import kill_at_random
from deploy.terminal import JsonFlag, print_json, print_table, progress


def main(
    count: Annotated[int, typer.Option(min=1)] = 50,
    seed: int = 0,
    folder: Annotated[Path | None, typer.Option(help="A new folder to keep it all in.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """SIGKILL hubs and workers at random moments, and count what the site lost or repeated."""
    with tempfile.TemporaryDirectory() as scratch, progress("Kills") as report:
        try:
            outcome = kill_at_random(folder or Path(scratch), count, seed, report)
        except (ValueError, OSError) as error:
            sys.exit(f"Error: {error}")
    if as_json:
        print_json(asdict(outcome))
    else:
        print_table(["Figure", "Value"], asdict(outcome).items())
    sys.exit(0 if outcome.clean else 1)


if __name__ == "__main__":
    typer.run(main)
