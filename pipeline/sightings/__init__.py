"""One person's sightings as a file to hand on: CSV, or a page that needs no other file."""

import base64
import csv
import io
import os
from datetime import datetime
from pathlib import PurePath
from typing import Literal

import jinja2

from pipeline import audit, people
from pipeline.clock_time import format_time
from pipeline.site import Site
from pipeline.store import Track
from reid.spreadsheets import not_a_formula

PICTURES = 300  # of the latest sightings; each adds about 15 kB to the page

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, ""), autoescape=True, undefined=jinja2.StrictUndefined
)


def export_sightings(
    site: str | os.PathLike[str],
    person: int,
    format: Literal["csv", "html"] = "csv",
    account: str | None = None,
) -> bytes:
    """The file's content, with a row for each of a person's tracks, in order of time."""
    if format not in ("csv", "html"):
        raise ValueError(f"Sightings are exported as csv or html, not {format!r}.")
    found = people.person(site, person)
    content = _table(found) if format == "csv" else _page(Site(site), found, account)
    audit.record(site, "export sightings", account, person=person, format=format)
    return content


def _table(person: people.Person) -> bytes:
    rows = [
        {"person": person.id, "name": person.name, **_cells(track), "note": person.note}
        for track in person.tracks
    ]
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(map(not_a_formula, row.values()) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _page(site: Site, person: people.Person, account: str | None) -> bytes:
    with site.reading() as gallery:
        pictures = {
            track.id: base64.b64encode(gallery.jpeg(gallery.best_crop(track.id))).decode()
            for track in person.tracks[-PICTURES:]
            if gallery.crop_ids(track.id)
        }
    page = _PAGES.get_template("page.html").render(
        person=person,
        rows=map(_cells, person.tracks),
        pictures=pictures,
        clock=format_time,
        account=account or audit.system_user(),
        now=_local_time(datetime.now().timestamp()),
    )
    return page.encode()


def _cells(track: Track) -> dict[str, object]:
    return {
        "track": track.id,
        "camera": track.camera,
        "time": "" if track.started_at is None else _local_time(track.started_at),
        "source": PurePath(track.source).name,
        "start": round(track.start, 2),
        "end": round(track.end, 2),
        "direction": track.direction,
    }


def _local_time(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(" ", "seconds")
