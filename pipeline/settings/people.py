"""`[people]`: how tracks are linked into people."""

from typing import Annotated

from pydantic import Field, field_validator

from pipeline.settings.section import Section

Seconds = Annotated[float, Field(ge=0)]
Transit = tuple[str, str, Seconds, Seconds]


class PeopleSettings(Section):
    false_alarm_rate: float = Field(
        default=0.05,
        gt=0,
        lt=1,
        description="The share of searches for someone who was never here that may still give a "
        "confident match. With less, fewer true matches are confident too.",
    )
    wrong_link_rate: float = Field(
        default=0.05,
        gt=0,
        le=0.5,
        description="The share of links between tracks that chance likeness may have made. With "
        "less, one person is more often listed as several.",
    )
    overlapping: list[Annotated[list[str], Field(min_length=2)]] = Field(
        default=[],
        examples=[[["gate", "forecourt"]]],
        description="Groups of cameras that can see the same person at once. In any others, tracks "
        "in view at the same time are different people.",
    )
    transits: list[Transit] = Field(
        default=[],
        examples=[[["gate", "lobby", 10, 45]]],
        description="Two cameras, and the least and the usual most seconds from leaving one to "
        "entering the other. Nobody is quicker. Other routes are learned.",
    )

    @field_validator("overlapping", "transits", mode="before")
    @classmethod
    def _one_needs_no_outer_brackets(cls, given: object) -> object:
        return [given] if isinstance(given, list) and given and isinstance(given[0], str) else given

    @field_validator("transits")
    @classmethod
    def _least_comes_first(cls, transits: list[Transit]) -> list[Transit]:
        for a, b, least, most in transits:
            if least > most:
                raise ValueError(f"{a} to {b} takes from {least:g} to {most:g} s; swap the two")
        return transits
