"""`retrace tracks`, `retrace search` and `retrace export mot`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import SiteOption, refuse_overwriting
from deploy.terminal import JsonFlag, notify, print_json, print_table, say
from pipeline.clock_time import format_time, parse_time

if TYPE_CHECKING:
    from pipeline import Match, Track

TRACK_COLUMNS = ["Track", "Camera", "Source", "From", "To"]
MATCH_COLUMNS = ["Rank", *TRACK_COLUMNS, "Distance"]

Cameras = Annotated[
    list[str] | None, typer.Option("--camera", help="Only this camera. May be repeated.")
]
Since = Annotated[
    str | None, typer.Option(metavar="T", help="Only from this far into a recording: 90 or 1:30.")
]
Until = Annotated[str | None, typer.Option(metavar="T", help="Only up to this far into it.")]
Sheet = Annotated[
    Path | None,
    typer.Option(metavar="IMAGE", help="Save the crops as a contact sheet, PNG or JPEG."),
]


class Ids(StrEnum):
    TRACK = "track"


def tracks(
    site: SiteOption,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    sheet: Sheet = None,
    as_json: JsonFlag = False,
) -> None:
    """List a site's tracks."""
    from pipeline import Site, save_tracks

    opened = Site(site)
    found = opened.tracks(cameras or [], _seconds(since), _seconds(until))
    if sheet:
        save_tracks(sheet, opened, found)
        notify(f"Saved {sheet}.")
    if as_json:
        print_json([track_json(track) for track in found])
    else:
        print_table(TRACK_COLUMNS, map(_cells, found))


def search(
    site: SiteOption,
    image: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Search with a crop of one person.")
    ] = None,
    track: Annotated[int | None, typer.Option(metavar="ID", help="Search with a track.")] = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many matches.")] = 10,
    sheet: Sheet = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank a site's tracks by likeness to a track or a crop."""
    import pipeline

    probe = image if track is None else track
    if probe is None or (image and track is not None):
        raise ValueError("Give either --image FILE or --track ID. `retrace tracks` lists the ids.")
    refuse_overwriting([sheet], [image])
    opened = pipeline.Site(site)
    matches = pipeline.search(
        opened,
        track=track,
        image=image,
        cameras=cameras or [],
        since=_seconds(since),
        until=_seconds(until),
        top=top,
    )
    if sheet:
        pipeline.save_matches(sheet, opened, probe, matches)
        notify(f"Saved {sheet}.")
    if as_json:
        print_json([match_json(match) for match in matches])
    elif matches:
        print_table(MATCH_COLUMNS, map(match_cells, matches))
    else:
        say("There is no other track to compare with.")


def export_mot(
    site: SiteOption,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write <camera>.txt.")],
    ids: Annotated[Ids, typer.Option(help="What the id column holds.")] = Ids.TRACK,
    as_json: JsonFlag = False,
) -> None:
    """Write each camera's tracks as MOTChallenge rows."""
    import pipeline

    files = pipeline.export_mot(site, out)
    if as_json:
        print_json(files)
    else:
        print_table(["Camera", "File"], files.items())


def match_cells(match: "Match") -> tuple[object, ...]:
    return match.rank, *_cells(match.track), f"{match.distance:.3f}"


def track_json(track: "Track") -> dict[str, object]:
    return {"track" if key == "id" else key: value for key, value in vars(track).items()}


def match_json(match: "Match") -> dict[str, object]:
    return {"rank": match.rank, **track_json(match.track), "distance": match.distance}


def _cells(track: "Track") -> tuple[object, ...]:
    times = format_time(track.start), format_time(track.end)
    return track.id, track.camera, Path(track.source).name, *times


def _seconds(text: str | None) -> float | None:
    return None if text is None else parse_time(text)
