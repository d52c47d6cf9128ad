"""People: their paths, corrections with undo, labels, export and erasure."""

from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from deploy.api.access import Admin, Operator, Viewer
from deploy.api.context import Served, ServedSite
from deploy.api.shapes import Body, Id, Limit, Name, TrackOut, next_page, show_tracks
from pipeline import people
from pipeline.forgetting import forget
from pipeline.people.editing import LONGEST_NOTE
from pipeline.sightings import export_sightings

router = APIRouter(tags=["People"])

SHOWN_TRACKS = 500


class PersonHead(BaseModel):
    id: int
    name: str
    note: str
    track_count: int
    cameras: list[str]


class ListedPerson(PersonHead):
    track: TrackOut = Field(description="The latest.")


class PersonOut(PersonHead):
    tracks: list[TrackOut] = Field(description=f"In order of time; the latest {SHOWN_TRACKS}.")


class PeoplePage(BaseModel):
    people: list[ListedPerson]
    next: int | None


class Naming(Body):
    name: Name | None = None
    note: str | None = Field(None, max_length=LONGEST_NOTE)


class Merge(Body):
    other: Id


class Split(Body):
    tracks: Annotated[list[Id], Field(max_length=10_000)]


class Label(Body):
    a: Id
    b: Id
    same: bool


class Edit(BaseModel):
    edit: int = Field(description="For /api/edits/{edit}/undo.")
    person: int | None = Field(description="The person that results.")


@router.get("/people")
def list_people(
    served: Served,
    account: Viewer,
    name: Name = "",
    named: bool = False,
    limit: Limit = 60,
    before: Id | None = None,
) -> PeoplePage:
    """Newest first; or those with a name, or whose name holds `name` in any letter case."""
    holding = name if name or named else None
    found = people.list_people(served.site, limit + 1, before, name=holding)
    with served.site.reading() as gallery:
        latest = show_tracks(gallery, [person.tracks[-1] for person in found[:limit]])
    return PeoplePage(
        people=[
            ListedPerson(**_head(person), track=track)
            for person, track in zip(found, latest, strict=False)
        ],
        next=next_page([person.id for person in found], limit),
    )


@router.get("/people/{person}")
def get_person(person: Id, served: Served, account: Viewer) -> PersonOut:
    found = people.person(served.site, person)
    with served.site.reading() as gallery:
        return PersonOut(**_head(found), tracks=show_tracks(gallery, found.tracks[-SHOWN_TRACKS:]))


@router.patch("/people/{person}")
def name_person(person: Id, naming: Naming, served: Served, account: Operator) -> Edit:
    """Set the name, the note or both."""
    now = people.person(served.site, person)
    text = {"name": now.name, "note": now.note} | naming.model_dump(exclude_none=True)
    edit = people.rename_person(served.site, person, **text, account=account.name)
    return Edit(edit=edit, person=person)


@router.post("/people/{person}/merge")
def merge_people(person: Id, merge: Merge, served: Served, account: Operator) -> Edit:
    """This person takes the other's tracks."""
    edit = people.merge_people(served.site, person, merge.other, account=account.name)
    return Edit(edit=edit, person=person)


@router.post("/people/{person}/split")
def split_person(person: Id, split: Split, served: Served, account: Operator) -> Edit:
    """Those tracks become one new person."""
    edit = people.split_person(served.site, person, split.tracks, account=account.name)
    return Edit(edit=edit, person=_person_of(split.tracks[0], served))


@router.post("/labels")
def label_pair(label: Label, served: Served, account: Operator) -> Edit:
    """Say whether two tracks are one person, as when confirming or rejecting a match."""
    edit = people.label_pair(served.site, label.a, label.b, label.same, account=account.name)
    return Edit(edit=edit, person=_person_of(label.a, served))


@router.post("/tracks/{track}/false-detection")
def label_false_detection(track: Id, served: Served, account: Operator) -> Edit:
    """Say that a track is not a person."""
    edit = people.label_false_detection(served.site, track, account=account.name)
    return Edit(edit=edit, person=None)


@router.post("/edits/{edit}/undo", status_code=204)
def undo_edit(edit: Id, served: Served, account: Operator) -> None:
    people.undo(served.site, edit, account=account.name)


@router.get(
    "/people/{person}/sightings",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}, "text/html": {}}}},
)
def download_sightings(
    person: Id, served: Served, account: Operator, format: Literal["csv", "html"] = "csv"
) -> Response:
    """A file with a row for each track. It goes into the audit log."""
    return Response(
        export_sightings(served.site, person, format, account.name),
        media_type=f"text/{format}",
        headers={"Content-Disposition": f'attachment; filename="person-{person}.{format}"'},
    )


@router.delete("/people/{person}", status_code=204)
def forget_person(person: Id, served: Served, account: Admin) -> None:
    """Erase a person's tracks for good. It rewrites the gallery's file, which takes a while."""
    forget(served.site, person=person, account=account.name)


def _head(person: people.Person) -> dict:
    cameras = sorted({track.camera for track in person.tracks})
    counted = {"track_count": len(person.tracks), "cameras": cameras}
    return {"id": person.id, "name": person.name, "note": person.note, **counted}


def _person_of(track: int, served: ServedSite) -> int | None:
    with served.site.reading() as gallery:
        return gallery.track(track).person
