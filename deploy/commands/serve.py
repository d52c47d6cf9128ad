"""`retrace serve`."""

from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.options import SiteOption


def serve(
    site: SiteOption,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 8750, or any if that is taken.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="IP", help="Where to listen. Default: this machine only.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="What users type. Needed off loopback."),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve TLS with this PEM chain.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
) -> None:
    """Open a site's console and HTTP API. Options replace [server] in site.toml."""
    from deploy import api

    chain, secret = (file and str(file.absolute()) for file in (certificate, key))
    api.serve(site, host, port, url=url, certificate=chain, key=secret)
