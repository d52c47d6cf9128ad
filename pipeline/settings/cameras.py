"""`[cameras.NAME]`: where a camera's pictures come from, and where in them to look."""

from datetime import datetime
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from detection.detections import SMALLEST_HEIGHT
from pipeline.clock_time import parse_when
from pipeline.settings.section import Section


def _as_polygon(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if outside := [list(point) for point in points if min(point) < 0 or max(point) > 1]:
        raise ValueError(
            f"{outside[0]} is outside the frame; give shares of its width and height, from 0 to 1"
        )
    if len(points) == 2:
        (left, top), (right, bottom) = points
        points = [(left, top), (right, top), (right, bottom), (left, bottom)]
    if np.linalg.matrix_rank(np.subtract(points, points[0])) < 2:
        raise ValueError("the points lie on one line, so they enclose nothing")
    return points


def _as_moment(given: object) -> datetime:
    if isinstance(moment := parse_when(str(given)), datetime):
        return moment
    raise ValueError(f"{str(given)!r} has no date; write it as in 2027-01-04 09:30:00")


Moment = Annotated[datetime, BeforeValidator(_as_moment)]
Polygon = Annotated[
    list[tuple[float, float]], Field(min_length=2, max_length=1000), AfterValidator(_as_polygon)
]


class CameraSettings(Section):
    source: str | None = Field(
        default=None,
        min_length=1,
        repr=False,
        examples=["gate.mp4"],
        description="A video, a folder of frames, webcam:0, or a URL such as "
        "rtsp://admin:${GATE_PASSWORD}@10.0.0.5/stream, where ${...} is an environment variable.",
    )
    password_file: str | None = Field(
        default=None,
        examples=["gate.password"],
        description="A file that holds the password for a URL such as rtsp://admin@10.0.0.5/stream.",
    )
    ca_file: str | None = Field(
        default=None,
        examples=["cameras.pem"],
        description="For rtsps and https: certificates to trust, such as the camera's own.",
    )
    verify_certificate: bool = Field(
        default=True, description="With false, anyone on the way could pose as the camera."
    )
    transport: Literal["tcp", "udp"] = Field(
        default="tcp", description='How RTSP carries the video. With "udp", packets can be lost.'
    )
    timeout: float = Field(
        default=10,
        ge=0.1,
        le=600,
        description="Seconds without a picture after which a live camera is connected again.",
    )
    fps: float | None = Field(
        default=None,
        gt=0,
        examples=[25],
        description="Only where the source states no frame rate, or a wrong one.",
    )
    start: Moment | None = Field(
        default=None,
        examples=["2027-01-04 09:30:00"],
        description="When a recording began: in local time, unless it ends in Z or an offset.",
    )
    region: Polygon | None = Field(
        default=None,
        examples=[[[0, 0.3], [1, 0.2], [1, 1], [0, 1]]],
        description="Only people whose feet are in this polygon count. Points are [x, y] from the "
        "top left, as shares of the frame. Two points are opposite corners of a rectangle.",
    )
    masks: list[Polygon] = Field(
        default=[],
        max_length=100,
        examples=[[[[0.8, 0], [1, 0.5]]]],
        description="Polygons around posters, mirrors and the like. People whose middle is in one "
        "do not count.",
    )
    min_height: float | None = Field(
        default=None,
        ge=SMALLEST_HEIGHT,
        examples=[80],
        description="This camera's smallest person, in pixels; by default as in [detection].",
    )
    max_height: float | None = Field(
        default=None, ge=SMALLEST_HEIGHT, examples=[400], description="And its tallest."
    )

    @model_validator(mode="before")
    @classmethod
    def _holds_no_login(cls, table: object) -> object:
        if isinstance(table, dict) and table.keys() & {"user", "username", "password"}:
            raise ValueError(
                "the login goes in the source, as in rtsp://admin:${GATE_PASSWORD}@10.0.0.5/stream "
                "for an environment variable, or rtsp://admin@10.0.0.5/stream with a password_file"
            )
        return table

    @property
    def describes_view(self) -> bool:
        """Whether the table is of use without a source, to footage given under its name."""
        return any([self.region, self.masks, self.min_height, self.max_height])
