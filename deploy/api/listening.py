"""Where the server listens: its address, its socket and TLS."""

import errno
import ipaddress
import logging
import socket
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from pydantic import ValidationError

from deploy.api.guard import LOOPBACK_NAMES
from pipeline.settings.server import USUAL_PORT, ServerSettings
from pipeline.site import Site

log = logging.getLogger(__name__)


def choose_settings(site: Site, given: dict[str, Any]) -> ServerSettings:
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return ServerSettings.model_validate(site.settings.server.model_dump() | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"Correct the server's {fault['loc'][0]}: {fault['msg']}.") from None


def listen(settings: ServerSettings) -> socket.socket:
    host, port = settings.host, USUAL_PORT if settings.port is None else settings.port
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (settings.url or ipaddress.ip_address(address[0]).is_loopback):
            raise ValueError(
                f"Listening on {host} needs the address that users will type, as --url or as `url` "
                "in [server]: https://NAME, with a certificate or behind a proxy."
            )
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and settings.port is None and not settings.url:
            return listen(settings.model_copy(update={"port": 0}))
        raise OSError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def public_url(settings: ServerSettings, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    url = settings.model_copy(update={"host": host, "port": port}).address
    if url.startswith("http:") and urlsplit(url).hostname not in LOOPBACK_NAMES:
        log.warning("%s is not HTTPS: passwords and pictures travel unencrypted.", url)
    return url


def configure(app: FastAPI, settings: ServerSettings, folder: Path) -> uvicorn.Config:
    certificate, key = (
        name and str(folder / Path(name).expanduser())
        for name in (settings.certificate, settings.key)
    )
    if key and not certificate:
        raise ValueError(f"The key {key} needs its certificate. Give both, or neither.")
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        forwarded_allow_ips=settings.proxies,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    try:
        config.load()
    except OSError as error:
        raise OSError(
            f"Cannot use the certificate {certificate} with the key {key}: {error.strerror}. "
            "Give a matching pair of PEM files."
        ) from None
    return config
