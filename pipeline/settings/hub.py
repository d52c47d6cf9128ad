"""`[hub]`: how workers on other machines reach the site."""

from pydantic import Field

from pipeline.settings.section import Section


class HubSettings(Section):
    listen: str | None = Field(
        default=None,
        examples=["0.0.0.0:7447"],
        description="Where `retrace run` waits for workers on other machines, until it is stopped. "
        "Only those with a key from `retrace key add` get in.",
    )
