"""`[server]`: where the console and the HTTP API listen."""

from pydantic import Field

from pipeline.settings.section import Section
from pipeline.settings.web_address import WebAddress

USUAL_PORT = 8750


class ServerSettings(Section):
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address to listen on. Any but loopback needs `url` too.",
    )
    port: int | None = Field(
        default=None,
        ge=0,
        le=65535,
        examples=[USUAL_PORT],
        description=f"Unset, it is {USUAL_PORT}, or any free port if that one is taken.",
    )
    url: WebAddress | None = Field(
        default=None,
        examples=["https://retrace.example.org"],
        description="The address that users type. Requests for other host names are refused.",
    )
    certificate: str | None = Field(
        default=None,
        examples=["certificate.pem"],
        description="To serve TLS directly: the certificate chain, and its key, as PEM files.",
    )
    key: str | None = Field(default=None, examples=["key.pem"])
    proxies: list[str] = Field(
        default=[],
        examples=[["127.0.0.1"]],
        description="Addresses or networks of reverse proxies whose X-Forwarded-For is believed, "
        "so that failed logins are counted for each user's own address.",
    )

    @property
    def address(self) -> str:
        """Where users find the console."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        direct = f"{'https' if self.certificate else 'http'}://{host}:{self.port or USUAL_PORT}"
        return (self.url or direct).rstrip("/")
