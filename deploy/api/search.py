"""Searching, and finding the people in a photo to search with."""

import asyncio
from base64 import b64encode
from io import BytesIO
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Request
from pydantic import Base64Bytes, BaseModel, Field

from deploy.api.access import Viewer
from deploy.api.context import Served
from deploy.api.shapes import Body, Cameras, Id, TrackOut, When, with_shown_tracks
from pipeline.camera.crops import encode_crop
from pipeline.clock_time import parse_when
from pipeline.searching.photos import find_people, person_crop
from pipeline.video.images import decode_image

router = APIRouter(tags=["Search"])

PHOTO_PIXELS, PROBE_PIXELS = 50_000_000, 4_000_000
MOST_PEOPLE = 100
_FILE = {"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}

Judged = Annotated[list[Id], Field(max_length=200)]


class Probe(Body):
    """Give one of `track`, `person` and `image`."""

    track: Id | None = None
    person: Id | None = None
    image: Base64Bytes | None = Field(None, description="An image file, of up to 4 megapixels.")
    pick: int | None = Field(
        None, description="Whom in `image`, from 1 at the left; 0 for a crop from /api/photos."
    )
    cameras: Cameras = Field([], description="None means all.")

    def arguments(self) -> dict[str, Any]:
        rgb = None
        if self.image is not None:
            rgb = decode_image(BytesIO(self.image), "The image", PROBE_PIXELS)
        return dict(self) | {"image": rgb}


class Search(Probe):
    since: When | None = None
    until: When | None = None
    direction: str | None = None
    top: int = Field(20, ge=1, le=100)
    confirmed: Judged = Field([], description="Tracks of the right person, to join the probe.")
    rejected: Judged = Field([], description="Tracks of someone else.")
    false_alarm_rate: float | None = Field(None, description="By default, the site's.")


class MatchOut(BaseModel):
    rank: int
    track: TrackOut
    distance: float
    confidence: float
    confident: bool


class Matches(BaseModel):
    matches: list[MatchOut]
    confident: bool = Field(description="False means: no confident match.")


class PersonInPhoto(BaseModel):
    box: list[float] = Field(description="Left, top, width and height, in the upright photo.")
    score: float
    image: str = Field(description="A JPEG in base64, to give as a probe's `image`.")


class Photo(BaseModel):
    width: int
    height: int
    whole: str = Field(description="All of it as a probe's `image`, if it is a crop already.")
    people: list[PersonInPhoto]


@router.post("/search")
def search(query: Search, served: Served, account: Viewer) -> Matches:
    """Rank the gallery against a probe. It goes into the audit log."""
    times = {"since": parse_when(query.since), "until": parse_when(query.until, end=True)}
    arguments: dict[str, Any] = query.arguments() | times | {"direction": query.direction or None}
    found = served.searcher.search(**arguments, account=account.name)
    with served.site.reading() as gallery:
        matches = [MatchOut(**fields) for fields in with_shown_tracks(gallery, found)]
    return Matches(matches=matches, confident=any(match.confident for match in matches))


@router.post("/photos", openapi_extra={"requestBody": _FILE})
async def people_in_photo(request: Request, served: Served, account: Viewer) -> Photo:
    """The body is an image file, of up to 20 MB and 50 megapixels. Nothing of it is stored."""
    upload = await request.body()
    return await asyncio.wrap_future(served.photo_thread.submit(_look_at, upload))


def _look_at(upload: bytes) -> Photo:
    rgb = decode_image(BytesIO(upload), "The upload", PHOTO_PIXELS)
    found = find_people(rgb)
    people = [
        PersonInPhoto(box=box.tolist(), score=score, image=_as_probe(person_crop(rgb, box)))
        for box, score in zip(found.boxes[:MOST_PEOPLE], found.scores, strict=False)
    ]
    return Photo(width=rgb.shape[1], height=rgb.shape[0], whole=_as_probe(rgb), people=people)


def _as_probe(rgb: np.ndarray) -> str:
    return b64encode(encode_crop(rgb)).decode()
