"""Labelling for a dataset: proposed pairs, the answers to them, and mending tracks."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from deploy.api.access import Operator
from deploy.api.context import Served, ServedSite
from deploy.api.shapes import Body, Id, TrackOut, show_tracks
from pipeline import people
from pipeline.labelling import LabellingProgress, join_tracks, split_track
from pipeline.store.footage import crop_places

router = APIRouter(prefix="/labelling", tags=["Labelling"])

PairText = Annotated[str, Field(pattern=r"^[0-9]{1,18}-[0-9]{1,18}$")]


class ShownTrack(TrackOut):
    crop_times: list[float] = Field(description="Of each crop, in seconds into the recording.")


class ProposalOut(BaseModel):
    a: ShownTrack
    b: ShownTrack
    distance: float
    same_camera: bool
    joinable: bool


class Proposals(BaseModel):
    proposals: list[ProposalOut]
    progress: LabellingProgress


class Answered(BaseModel):
    edit: int = Field(description="For /api/labelling/undo.")
    progress: LabellingProgress


class Joined(Answered):
    track: ShownTrack


class Parted(Answered):
    tracks: list[ShownTrack]


class TwoTracks(Body):
    a: Id
    b: Id


class Answer(TwoTracks):
    same: bool


class OneTrack(Body):
    track: Id


class Cut(OneTrack):
    time: float = Field(description="That of the first crop that shows the other person.")


class OneEdit(Body):
    edit: Id


@router.get("/proposals")
def proposals(
    served: Served,
    account: Operator,
    limit: Annotated[int, Query(ge=1, le=50)] = 8,
    skip: Annotated[list[PairText], Query(max_length=500, description="Pairs, as 12-34.")] = [],  # noqa: B006
) -> Proposals:
    """The most useful pairs that no answer settles yet. An empty list is the end."""
    skipped = [(int(a), int(b)) for a, _, b in (pair.partition("-") for pair in skip)]
    found, progress = served.proposer.propose(limit, skipped)
    tracks = _shown(served, [track.id for one in found for track in (one.a, one.b)])
    pairs = [
        ProposalOut(
            a=a, b=b, distance=one.distance, same_camera=a.camera == b.camera, joinable=one.joinable
        )
        for one, a, b in zip(found, tracks[::2], tracks[1::2], strict=True)
    ]
    return Proposals(proposals=pairs, progress=progress)


@router.get("/progress")
def labelling_progress(served: Served, account: Operator) -> LabellingProgress:
    return _progress(served)


@router.post("/answer")
def answer(served: Served, account: Operator, body: Answer) -> Answered:
    """Say whether two tracks are one person."""
    edit = people.label_pair(served.site, body.a, body.b, body.same, account=account.name)
    return Answered(edit=edit, progress=_progress(served))


@router.post("/false-detection")
def false_detection(served: Served, account: Operator, body: OneTrack) -> Answered:
    """Say that a track is not a person."""
    edit = people.label_false_detection(served.site, body.track, account=account.name)
    return Answered(edit=edit, progress=_progress(served))


@router.post("/join")
def join(served: Served, account: Operator, body: TwoTracks) -> Joined:
    """Make one track of two pieces of a visit."""
    edit, track = join_tracks(served.site, body.a, body.b, account.name)
    return Joined(edit=edit, progress=_progress(served), track=_shown(served, [track])[0])


@router.post("/split")
def split(served: Served, account: Operator, body: Cut) -> Parted:
    """Part a track where it passed to another person."""
    edit, later = split_track(served.site, body.track, body.time, account.name)
    return Parted(edit=edit, progress=_progress(served), tracks=_shown(served, [body.track, later]))


@router.post("/undo")
def undo_answer(served: Served, account: Operator, body: OneEdit) -> LabellingProgress:
    """Take back any of the above, unless a later edit builds on it."""
    people.undo(served.site, body.edit, account.name)
    return _progress(served)


def _progress(served: ServedSite) -> LabellingProgress:
    return served.proposer.propose(limit=0)[1]


def _shown(served: ServedSite, tracks: Sequence[int]) -> list[ShownTrack]:
    with served.site.reading() as gallery:
        return [
            ShownTrack(**dict(one), crop_times=[crop.time for crop in crop_places(gallery, one.id)])
            for one in show_tracks(gallery, gallery.tracks_by_id(tracks))
        ]
