"""Serving a site on a thread of its own, for a block or until Ctrl-C."""

import logging
import os
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

import numpy as np
import uvicorn

from deploy.api.app import create_app
from deploy.api.context import ServedSite
from deploy.api.listening import choose_settings, configure, listen, public_url
from deploy.terminal import notify
from pipeline.accounts import Accounts, Role, link_path
from pipeline.forgetting import forget_expired
from pipeline.searching.photos import find_people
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
    chosen = choose_settings(opened, {"host": host, "port": port, **settings})
    with listen(chosen) as listener:
        url = public_url(chosen, listener)
        app = create_app(opened, url)
        served: ServedSite = app.state.served
        server = uvicorn.Server(configure(app, chosen, opened.folder))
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
