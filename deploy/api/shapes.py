"""What several routes take and give."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from pipeline.store import GalleryReader, Track
from pipeline.store.people import UNNAMED, names

Id = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, Field(max_length=200)]
Cameras = Annotated[list[Name], Field(max_length=1000)]
When = Annotated[
    str,
    Field(
        max_length=100,
        description="A time into the recording, or a date and time with its offset.",
        examples=["1:30", "2030-01-31T14:30Z"],
    ),
]
Limit = Annotated[int, Query(ge=1, le=200)]


class Body(BaseModel):
    """A request's JSON. A misspelt field is refused, not passed over."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Jpeg(Response):
    media_type = "image/jpeg"


class TrackOut(BaseModel):
    """One visit to one camera."""

    id: int
    camera: str
    source: str = Field(description="The name of the file or stream, without its folder.")
    start: float = Field(description="Seconds into the recording.")
    end: float
    started_at: float | None = Field(description="Unix time, if the recording's start is known.")
    timeline: int
    origin: float = Field(description="`origin + start` orders the tracks of one timeline.")
    direction: str
    hidden: bool
    person: int | None
    person_name: str
    crops: list[int] = Field(description="In order of time, for /api/crops/{crop}.")


def show_tracks(gallery: GalleryReader, tracks: Sequence[Track]) -> list[TrackOut]:
    named = names(gallery, {track.person for track in tracks})
    return [
        TrackOut(
            **{key: value for key, value in vars(track).items() if key != "source"},
            source=PurePath(track.source).name,
            started_at=track.started_at,
            person_name=named.get(track.person or 0, UNNAMED)[0],
            crops=gallery.crop_ids(track.id),
        )
        for track in tracks
    ]


def with_shown_tracks(gallery: GalleryReader, records: Sequence) -> list[dict]:
    """The fields of matches, candidates or events, with each one's `track` as the API gives it."""
    shown = show_tracks(gallery, [record.track for record in records])
    return [vars(record) | {"track": one} for record, one in zip(records, shown, strict=True)]


def next_page(ids: Sequence[int], limit: int) -> int | None:
    """The `before` of the next page, from up to `limit + 1` ids."""
    return ids[limit - 1] if len(ids) > limit else None
