"""`[watches]`: when a watch fires, and who is told."""

from pydantic import Field

from pipeline.settings.section import Section
from pipeline.settings.web_address import WebAddress


class WatchSettings(Section):
    false_alarm_rate: float = Field(
        default=0.01,
        gt=0,
        lt=1,
        description="The share of strangers' tracks that may fire a watch. Lower misses more.",
    )
    events: str | None = Field(
        default=None,
        pattern=r"^tcp://.+:\d+$",
        examples=["tcp://0.0.0.0:5561"],
        description="Publish events on ZeroMQ here, besides the site's local socket. "
        "Subscribers need an allowed key, as workers do.",
    )
    webhook: WebAddress | None = Field(
        default=None,
        repr=False,
        examples=["https://alarms.example.org/retrace"],
        description="Each event is posted here as JSON. If the environment has "
        "RETRACE_WEBHOOK_TOKEN, it goes along as a bearer token.",
    )
