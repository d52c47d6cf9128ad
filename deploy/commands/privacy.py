"""`retrace forget` and `retrace audit`."""

import json
from datetime import datetime
from typing import Annotated

import typer

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, print_table, say
from pipeline.clock_time import format_moment, parse_when


def forget(
    site: SiteOption,
    person: Annotated[
        int | None, typer.Option(metavar="ID", help="Every track of this person.")
    ] = None,
    track: Annotated[int | None, typer.Option(metavar="ID", help="This track.")] = None,
    before: Annotated[
        str | None,
        typer.Option(metavar="T", help="Everyone seen before then: 2027-01-04, '7 days ago'."),
    ] = None,
    expired: Annotated[
        bool, typer.Option("--expired", help="What is past retention_days, as a run would.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase tracks for good, with their crops, vectors, labels and alerts."""
    if sum(given is not None for given in (person, track, before)) + expired != 1:
        raise ValueError("Give one of --person ID, --track ID, --before T and --expired.")
    from pipeline import forgetting

    if expired:
        erased = forgetting.forget_expired(site)
    else:
        moment = None if before is None else _date(before)
        erased = len(forgetting.forget(site, person=person, track=track, before=moment))
    if as_json:
        print_json({"erased": erased})
    else:
        say(f"Erased {erased} track{'' if erased == 1 else 's'}.")


def audit(
    site: SiteOption,
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Only theirs.")] = None,
    action: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this kind, such as search or forget.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="Only from then on: 2027-01-04, '2h ago'.")
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only the last N. Default: 100, or all as JSON."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show who searched, watched, exported, edited and erased."""
    from pipeline import Site
    from pipeline.audit import entries

    limit, moment = last or (None if as_json else 100), None if since is None else _date(since)
    found = entries(Site(site), limit, account=account, action=action, since=moment)
    if as_json:
        print_json(found)
    elif found:
        print_table(["Time", "Account", "Action", "Details"], (_cells(**one) for one in found))
    else:
        say("The audit log has no such entry.")


def _date(text: str) -> datetime:
    if not isinstance(moment := parse_when(text), datetime):
        raise ValueError(f"{text!r} has no day. Write 2027-01-04, 'today 14:30' or '7 days ago'.")
    return moment


def _cells(time: str, account: str, action: str, **details: object) -> list[str]:
    when = format_moment(datetime.fromisoformat(time).timestamp())
    shown = ", ".join(f"{key} {_escaped(value)}" for key, value in details.items())
    return [when, _escaped(account)[1:-1], action, shown]


def _escaped(value: object) -> str:
    """As JSON, so that nothing that someone typed can steer the terminal."""
    return json.dumps(value, ensure_ascii=False)
