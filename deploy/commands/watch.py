"""`retrace watch add`, `list` and `remove`. They work during a run too."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deploy.commands.gallery import MATCH_COLUMNS, Cameras, match_cells, match_json
from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, notify, print_json, print_table, say
from pipeline.clock_time import format_time

if TYPE_CHECKING:
    from pipeline.watches import Watch

app = typer.Typer(help="Be told when someone is seen again.", no_args_is_help=True)


@app.command()
def add(
    site: SiteOption,
    track: Annotated[int | None, typer.Option(metavar="ID", help="Watch for this track.")] = None,
    person: Annotated[int | None, typer.Option(metavar="ID", help="Or for this person.")] = None,
    image: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Or for the person in a crop or photo.")
    ] = None,
    pick: Annotated[
        int | None, typer.Option(metavar="N", help="Whom in the photo, from 1 at the left.")
    ] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="What its events call it.")] = "",
    cameras: Cameras = None,
    top: Annotated[int, typer.Option(metavar="K", help="How many tracks it lists.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Add a watch. It ranks the tracks that are stored from now on."""
    from pipeline.watches import add_watch, find_watch

    if sum(given is not None for given in (track, person, image)) != 1:
        raise ValueError("Give one of --track ID, --person ID and --image FILE.")
    probe: dict[str, Any] = {"track": track, "person": person, "image": image, "pick": pick}
    added = add_watch(site, **probe, name=name, cameras=cameras or [], top=top)
    watch = find_watch(site, added)
    if as_json:
        print_json(_watch_json(watch))
    else:
        say(f"Added watch {watch.id}: {watch.name}. `retrace run` prints its events.")


@app.command("list")
def list_watches(site: SiteOption, as_json: JsonFlag = False) -> None:
    """Show each watch with its nearest tracks, and how long its match has stayed among them."""
    from pipeline import watches

    found = watches.list_watches(site)
    if as_json:
        print_json([_watch_json(watch) for watch in found])
        return
    for watch in found:
        say(_headline(watch))
        if watch.shortlist:
            rows = [(*match_cells(one), format_time(one.seconds_listed)) for one in watch.shortlist]
            print_table([*MATCH_COLUMNS, "Listed"], rows)
    if not found:
        say("The site has no watches. `retrace watch add` makes one.")


@app.command()
def remove(watch: Annotated[int, typer.Argument(metavar="ID")], site: SiteOption) -> None:
    """Remove a watch and its events."""
    from pipeline.watches import remove_watch

    remove_watch(site, watch)
    notify(f"Removed watch {watch}.")


def _headline(watch: Watch) -> str:
    facts = [f"{watch.alerts} event{'s' * (watch.alerts != 1)}"]
    if watch.cameras:
        facts.append(f"only on {', '.join(watch.cameras)}")
    if watch.persistence is not None:
        facts.append(f"a match stayed in the top {watch.top} for {format_time(watch.persistence)}")
    return f"Watch {watch.id}, {watch.name}: {'; '.join(facts)}."


def _watch_json(watch: Watch) -> dict[str, object]:
    shortlist = [
        match_json(one) | {"seconds_listed": one.seconds_listed} for one in watch.shortlist
    ]
    return vars(watch) | {"shortlist": shortlist}
