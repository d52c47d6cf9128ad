"""`retrace tracks` and `retrace search`."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deploy.commands.options import SiteOption, refuse_overwriting
from deploy.terminal import JsonFlag, notify, print_json, print_table, say
from pipeline.clock_time import format_moment, format_time, parse_when

if TYPE_CHECKING:
    from pipeline import Match, Site, Track

TRACK_COLUMNS = ["Track", "Person", "Camera", "Seen", "For", "Going"]
MATCH_COLUMNS = ["Rank", *TRACK_COLUMNS[:4], "Confidence"]
TABLE_ROWS = 1000

Cameras = Annotated[
    list[str] | None, typer.Option("--camera", help="Only this camera. May be repeated.")
]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="T",
        help="Only from then on: 1:30 into a recording, '2027-01-04 14:30', 'today 9am', '2h ago'.",
    ),
]
Until = Annotated[str | None, typer.Option(metavar="T", help="Only up to then.")]
Direction = Annotated[
    str | None,
    typer.Option(
        metavar="WAY", help="Only those going left, right, towards (the camera), away, or still."
    ),
]
Sheet = Annotated[
    Path | None,
    typer.Option(metavar="IMAGE", help="Save the crops as a contact sheet, PNG or JPEG."),
]


def tracks(
    site: SiteOption,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    direction: Direction = None,
    person: Annotated[int | None, typer.Option(metavar="ID", help="Only this person's.")] = None,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Also scenery and false detections.")
    ] = False,
    last: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the N that were stored last.")
    ] = None,
    sheet: Sheet = None,
    as_json: JsonFlag = False,
) -> None:
    """List a site's tracks, and whose they are."""
    from pipeline import Site
    from pipeline.store import TrackFilter

    opened, times = Site(site), (parse_when(since), parse_when(until, end=True))
    if as_json and not (last or sheet):
        _print_pages(
            opened.track_pages(TrackFilter(cameras or [], *times, direction, person, hidden))
        )
        return
    limit = last or (None if as_json else TABLE_ROWS + 1)
    found = opened.tracks(cameras or [], *times, direction, person, hidden, limit)
    if len(found) == limit and not last:
        found = found[1:]
        notify(f"These are the last {TABLE_ROWS}. For more, give --last N or --json.")
    if sheet:
        from pipeline import save_tracks

        save_tracks(sheet, opened, found)
        notify(f"Saved {sheet}.")
    if as_json:
        print_json([track_json(track) for track in found])
    elif found:
        names = _names(opened, found)
        print_table(TRACK_COLUMNS, (_track_cells(track, names) for track in found))
    else:
        say("There is no such track.")


def search(
    site: SiteOption,
    image: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Search with a crop, or for each person in a photo."),
    ] = None,
    pick: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Only the photo's Nth person from the left; 0: all of it."
        ),
    ] = None,
    track: Annotated[int | None, typer.Option(metavar="ID", help="Search with a track.")] = None,
    person: Annotated[
        int | None, typer.Option(metavar="ID", help="Search with all of a person's tracks.")
    ] = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    direction: Direction = None,
    confirmed: Annotated[
        list[int] | None,
        typer.Option("--confirm", metavar="ID", help="A track that is them. May be repeated."),
    ] = None,
    rejected: Annotated[
        list[int] | None,
        typer.Option("--reject", metavar="ID", help="A track that is not. May be repeated."),
    ] = None,
    false_alarm_rate: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="How often someone absent may get a confident match. Default: see site.toml.",
        ),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many matches.")] = 10,
    sheet: Sheet = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank a site's tracks by likeness to a track, a person, a crop or the people in a photo."""
    if sum(given is not None for given in (image, track, person)) != 1:
        raise ValueError(
            "Give either --image FILE or --track ID or --person ID. `retrace tracks` lists the ids."
        )
    if pick is not None and not image:
        raise ValueError("--pick chooses someone in a photo. Give one with --image FILE.")
    refuse_overwriting([sheet], [image])
    from pipeline.searching.contact_sheet import save_searches
    from pipeline.searching.photos import figures
    from pipeline.searching.searcher import Searcher

    searcher, times = Searcher(site), (parse_when(since), parse_when(until, end=True))
    shown = figures(image, pick) if image else []
    if len(shown) > 1 and (confirmed or rejected):
        raise ValueError(f"There are {len(shown)} people in {image}. Choose one with --pick N.")
    crops: list[Any] = [figure.crop for figure in shown]
    results = [
        searcher.search(
            track=track,
            person=person,
            image=crop,
            pick=0,
            cameras=cameras or [],
            since=times[0],
            until=times[1],
            direction=direction,
            top=top,
            confirmed=confirmed or [],
            rejected=rejected or [],
            false_alarm_rate=false_alarm_rate,
        )
        for crop in crops or [None]
    ]
    if sheet:
        probes = crops or [track or searcher.site.tracks(person=person, last=1)[0].id]
        save_searches(sheet, site, list(zip(probes, results, strict=True)))
        notify(f"Saved {sheet}.")
    origins = [{"pick": number, "box": one.box} for number, one in enumerate(shown, pick or 1)]
    searches = list(zip(origins or [{}], results, strict=True))
    if as_json:
        print_json([match_json(one) | origin for origin, matches in searches for one in matches])
        return
    for origin, matches in searches:
        if len(searches) > 1:
            say("--pick {pick}, the box {box} (left, top, width, height):".format(**origin))
        _print_matches(searcher.site, matches)


def match_cells(match: Match, names: Mapping[int | None, str] | None = None) -> list[object]:
    confidence = f"{match.confidence:.2f}{' *' if match.confident else ''}"
    return [match.rank, *_track_cells(match.track, names or {})[:4], confidence]


def track_json(track: Track) -> dict[str, object]:
    fields = vars(track) | {"started_at": track.started_at}
    return {"track" if key == "id" else key: value for key, value in fields.items()}


def match_json(match: Match) -> dict[str, object]:
    scores = {key: getattr(match, key) for key in ("distance", "confidence", "confident")}
    return {"rank": match.rank, **track_json(match.track), **scores}


def _print_pages(pages: Iterable[list[Track]]) -> None:
    """One JSON list, laid out as by `print_json`, without holding it all."""
    import msgspec

    before = "[\n"
    for page in pages:
        text = msgspec.json.format(json.dumps([track_json(track) for track in page]))
        print(before + text.removeprefix("[\n").removesuffix("\n]"), end="")
        before = ",\n"
    print("[]" if before == "[\n" else "\n]")


def _print_matches(site: Site, matches: list[Match]) -> None:
    if not matches:
        say("There is no other track to compare with.")
        return
    names, confident = (
        _names(site, (one.track for one in matches)),
        sum(one.confident for one in matches),
    )
    say(f"Confident matches (*): {confident}." if confident else "No confident match. The nearest:")
    print_table(MATCH_COLUMNS, (match_cells(match, names) for match in matches))


def _names(site: Site, tracks: Iterable[Track]) -> dict[int | None, str]:
    from pipeline.store.people import names

    with site.reading() as gallery:
        named = names(gallery, {track.person for track in tracks})
    return {person: name for person, (name, _) in named.items()}


def _track_cells(track: Track, names: Mapping[int | None, str]) -> list[object]:
    seen = f"{format_time(track.start)} in {Path(track.source).name}"
    return [
        f"{track.id} (hidden)" if track.hidden else track.id,
        f"{track.person or ''} {names.get(track.person, '')}".strip(),
        track.camera,
        seen if track.started_at is None else format_moment(track.started_at),
        format_time(track.end - track.start),
        track.direction,
    ]
