"""Listening: the address, TLS, and a server on a thread of its own."""

import errno
import ipaddress
import logging
import os
import shlex
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import ValidationError

from deploy.api.app import create_app
from deploy.api.context import ServedSite
from deploy.api.guard import LOOPBACK_NAMES
from deploy.terminal import notify
from pipeline.accounts import Accounts, Role, link_path
from pipeline.forgetting import forget_expired
from pipeline.searching.photos import find_people
from pipeline.settings.server import USUAL_PORT, ServerSettings
from pipeline.site import Site
from reid import Matcher

log = logging.getLogger(__name__)

EXPIRE_EVERY = 3600  # seconds


@contextmanager
def serving(
    site: str | os.PathLike[str],
    host: str | None = None,
    port: int | None = None,
    *,
    on_link: Callable[[str], object] | None = None,
    **settings: Any,
) -> Iterator[str]:
    """Serve a site's console and API during the block, and yield the console's address.

    Args:
        host, port, settings: Those that are not None replace the site's `[server]` settings.
        on_link: Gets the one-time link of a site that has no admin yet; by default it is printed.
    """
    opened = Site(site)
    chosen = _choose(opened, {"host": host, "port": port, **settings})
    with _listen(chosen) as listener:
        url = _public_url(chosen, listener)
        app = create_app(opened, url)
        served: ServedSite = app.state.served
        server = uvicorn.Server(_configure(app, chosen, opened.folder))
        thread = threading.Thread(target=server.run, args=([listener],), name="HTTP", daemon=True)
        thread.start()  # requests wait in the listener's queue until it is ready
        threading.Thread(target=_warm_up, args=(served,), name="warm-up").start()
        try:
            if secret := served.accounts.first_link():
                (on_link or _print_link)(url + link_path(secret))
            yield url
        finally:
            served.stopping.set()
            server.should_exit = True
            thread.join()


def serve(
    site: str | os.PathLike[str],
    host: str | None = None,
    port: int | None = None,
    *,
    link: bool = False,
    **settings: Any,
) -> None:
    """As `serving`, until Ctrl-C, and apply `retention_days` meanwhile.

    With `link`, an admin who exists gets a one-time link too.
    """
    with suppress(KeyboardInterrupt), serving(site, host, port, **settings) as url:
        accounts = Accounts(site)
        admins = [one for one in accounts.all() if one.role == Role.ADMIN and one.has_password]
        if admins and link:
            _print_link(url + link_path(accounts.login_link(admins[0].name)))
        elif admins:
            folder = shlex.quote(os.fspath(site))
            notify(f"For a lost password: retrace account link NAME --site {folder}")
        notify(f"The console is at {url}. Ctrl-C stops it.")
        keep_expiring(site)


def keep_expiring(site: str | os.PathLike[str]) -> NoReturn:
    """Apply `retention_days` hourly until Ctrl-C, for a site that is served with no run."""
    while True:
        try:
            forget_expired(site)
        except (ValueError, OSError) as error:
            log.warning("Old tracks could not be erased: %s", error)
        for _ in range(EXPIRE_EVERY):
            time.sleep(1)  # a signal that reaches another thread does not cut a sleep short


def _print_link(link: str) -> None:
    notify(f"Open this link to set the admin's password. It works once, within a day:\n{link}")


def _choose(site: Site, given: dict[str, Any]) -> ServerSettings:
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return ServerSettings.model_validate(site.settings.server.model_dump() | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"Correct the server's {fault['loc'][0]}: {fault['msg']}.") from None


def _listen(settings: ServerSettings) -> socket.socket:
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
            return _listen(settings.model_copy(update={"port": 0}))
        raise OSError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _public_url(settings: ServerSettings, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    url = settings.model_copy(update={"host": host, "port": port}).address
    if url.startswith("http:") and urlsplit(url).hostname not in LOOPBACK_NAMES:
        log.warning("%s is not HTTPS: passwords and pictures travel unencrypted.", url)
    return url


def _configure(app: FastAPI, settings: ServerSettings, folder: Path) -> uvicorn.Config:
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


def _warm_up(served: ServedSite) -> None:
    """So that the first request of each kind is as quick as the rest. It will report any fault."""
    blank = np.zeros((128, 128, 3), np.uint8)
    with suppress(ValueError, OSError):
        with served.site.reading() as gallery:
            if gallery.fingerprint() != Matcher.load(served.site.matcher_file).fingerprint:
                return  # describing the crops again would keep a starting run from the lock
        for step in (served.searcher.warm_up, partial(find_people, blank), served.proposer.propose):
            if not served.stopping.is_set():
                step()
