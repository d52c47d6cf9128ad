"""`retrace demo`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.gallery import MATCH_COLUMNS, match_cells, match_json, track_json
from deploy.commands.options import SiteOption
from deploy.commands.site import print_run
from deploy.terminal import JsonFlag, notify, print_json, print_table, progress, say

if TYPE_CHECKING:
    from pipeline.demo import DemoResult
    from pipeline.people import Person


def demo(
    site: SiteOption = Path("retrace-demo"),
    no_serve: Annotated[
        bool, typer.Option("--no-serve", help="Exit after the search, without the console.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the whole system on a simulated site, and open it in the console."""
    from pipeline import run_demo

    notify("The footage is simulated: three rendered cameras. The rest works on their pixels.")
    with progress("Simulating, then running") as report:
        result = run_demo(site, report)
    if as_json:
        print_json(_as_json(result))
    else:
        _print_result(result)
    # A script has nobody to stop the server.
    if no_serve or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        notify(f"To see it in the console: retrace serve --site {shlex.quote(str(site))}")
        return
    from deploy.api import serve

    serve(site, link=True)


def _print_result(result: DemoResult) -> None:
    probe, score = result.probe, result.score
    if result.run.cameras:
        print_run(result.run)
    say("\nPeople followed from camera to camera:")
    print_table(["Person", "Path", "Truth"], [_person_cells(result, one) for one in result.linked])
    say(f"Searching the other cameras for track {probe.id}, seen in the {probe.camera}:")
    rows = [
        (*match_cells(match), "same" if result.same_person(probe, match.track) else "")
        for match in result.matches
    ]
    print_table([*MATCH_COLUMNS, "Truth"], rows)
    say("A * marks a confident match.")
    say(f"The right person came first in {score.first} of {score.probes} such searches.")
    say(f"The crops are in {result.sheet}. On your own videos:\n")
    say("  retrace run gate.mp4 lobby.mp4 --site my-site")
    say("  retrace search --site my-site --image person.jpg --sheet matches.png\n")


def _person_cells(result: DemoResult, person: Person) -> tuple[object, ...]:
    path = " > ".join(f"{track.camera} {track.start:.0f} s" for track in person.tracks)
    return person.id, path, "one person" if result.same_person(*person.tracks) else "mixed up"


def _as_json(result: DemoResult) -> dict[str, object]:
    return {
        "simulated": True,
        "run": asdict(result.run),
        "people": [
            {
                "id": person.id,
                "tracks": [track_json(track) for track in person.tracks],
                "same_person": result.same_person(*person.tracks),
            }
            for person in result.linked
        ],
        "probe": track_json(result.probe),
        "matches": [
            match_json(match) | {"same_person": result.same_person(result.probe, match.track)}
            for match in result.matches
        ],
        "sheet": result.sheet,
        "score": asdict(result.score),
    }
