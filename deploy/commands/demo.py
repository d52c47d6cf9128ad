"""`retrace demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.gallery import MATCH_COLUMNS, match_cells, match_json, track_json
from deploy.commands.options import SiteOption
from deploy.commands.site import print_run
from deploy.terminal import JsonFlag, notify, print_json, print_table, progress, say


def demo(
    site: SiteOption = Path("retrace-demo"),
    no_serve: Annotated[
        bool, typer.Option("--no-serve", help="Exit after the search, as the demo does anyway.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the whole system on a simulated site."""
    from pipeline import run_demo

    notify("The footage is simulated: three rendered cameras. The rest works on their pixels.")
    with progress("Simulating, then running") as report:
        result = run_demo(site, report)
    probe, score = result.probe, result.score
    person = result.people.get(probe.id)
    right = [person is not None and result.people.get(m.track.id) == person for m in result.matches]
    judged = list(zip(result.matches, right, strict=True))
    if as_json:
        matches = [match_json(match) | {"same_person": same} for match, same in judged]
        search = {"probe": track_json(probe), "matches": matches, "sheet": result.sheet}
        print_json({"simulated": True, "run": asdict(result.run), **search, "score": asdict(score)})
        return
    if result.run.cameras:
        print_run(result.run)
    say(f"\nSearching the other cameras for track {probe.id}, seen in the {probe.camera}:")
    rows = [(*match_cells(match), "same person" if same else "") for match, same in judged]
    print_table([*MATCH_COLUMNS, "Truth"], rows)
    say(f"The right person came first in {score.first} of {score.probes} such searches.")
    say(f"The crops are in {result.sheet}. On your own videos:\n")
    say("  retrace run gate.mp4 lobby.mp4 --site my-site")
    say("  retrace search --site my-site --image person.jpg --sheet matches.png")
