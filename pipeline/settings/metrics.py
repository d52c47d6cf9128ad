"""`[metrics]`: where Prometheus can read a run's health without the console."""

from pydantic import Field

from pipeline.settings.section import Section


class MetricsSettings(Section):
    port: int | None = Field(
        default=None,
        ge=1,
        le=65535,
        examples=[9464],
        description="While `retrace run` runs, it serves /metrics on this port, with no login.",
    )
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="Another address shows the cameras' names and health to that network.",
    )
