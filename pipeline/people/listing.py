"""Looking people up."""

import os
from dataclasses import dataclass

from pipeline.site import Site
from pipeline.store import GalleryReader, Track
from pipeline.store.people import UNNAMED, latest_people, names, tracks_of


@dataclass(frozen=True)
class Person:
    """The tracks believed to be one individual, in order of time. Users give the name and note."""

    id: int
    name: str
    note: str
    tracks: list[Track]


def person(site: str | os.PathLike[str], id: int) -> Person:
    with Site(site).reading() as gallery:
        return _read(gallery, id)


def list_people(
    site: str | os.PathLike[str],
    limit: int = 50,
    before: int | None = None,
    name: str | None = None,
) -> list[Person]:
    """The newest people first. For the next page, give the last one's id as `before`.

    With `name`, only named people whose name contains it, in any letter case.
    """
    if limit < 1:
        raise ValueError(f"The number of people must be at least 1, not {limit}.")
    with Site(site).reading() as gallery:
        return [_read(gallery, one) for one in latest_people(gallery, limit, before, name)]


def _read(gallery: GalleryReader, id: int) -> Person:
    tracks = gallery.tracks_by_id(tracks_of(gallery, id))
    tracks.sort(key=lambda track: (track.timeline, track.origin + track.start))
    return Person(id, *names(gallery, [id]).get(id, UNNAMED), tracks)
