"""TCP sockets that encrypt, and admit only the keys that a site allows."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import zmq
from zmq.auth.thread import ThreadAuthenticator

from pipeline.keys import AllowedWorker, allowed_workers, hub_secret, keyring_file, tcp_address

log = logging.getLogger(__name__)

_DOMAIN = "retrace"


class AllowList:
    """A site's allowed workers by public key, read again whenever the file changes."""

    def __init__(self, site: str | os.PathLike[str]) -> None:
        self._site, self._file = site, keyring_file(site)
        self._known: tuple[object, dict[str, AllowedWorker]] = None, {}
        self._quiet_until = 0.0

    def get(self, public: str) -> AllowedWorker | None:
        try:
            status = self._file.stat()
            if (version := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._known[0]:
                self._known = version, {one.public: one for one in allowed_workers(self._site)}
        except OSError, ValueError:
            return None
        return self._known[1].get(public)

    def callback(self, domain: str, public: bytes) -> bool:
        """The authenticator's question."""
        allowed = self.get(public.decode()) is not None
        if not allowed and time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + 60
            log.warning(f"Refused a connection: its key {public.decode()} is not in {self._file}.")
        return allowed


@contextmanager
def guarded_socket(
    site: str | os.PathLike[str], kind: int, address: str, options: dict[int, int] | None = None
) -> Iterator[zmq.Socket]:
    """A socket bound to a TCP address, which encrypts and admits only the site's allowed keys."""
    address = tcp_address(address).replace("//localhost:", "//127.0.0.1:")
    secret = hub_secret(site)
    # A context has one authenticator, and without one CURVE admits anyone.
    with zmq.Context() as context:
        authenticator = ThreadAuthenticator(context)
        authenticator.configure_curve_callback(_DOMAIN, AllowList(site))
        authenticator.start()
        try:
            with context.socket(kind) as socket:
                socket.curve_secretkey, socket.curve_server = secret.encode(), True
                socket.zap_domain, socket.linger, socket.ipv6 = _DOMAIN.encode(), 0, "[" in address
                for option, value in ({zmq.MAXMSGSIZE: 1 << 16} | (options or {})).items():
                    socket.setsockopt(option, value)
                try:
                    socket.bind(address)
                except zmq.ZMQError as error:
                    raise OSError(
                        f"Cannot listen on {address}: {zmq.strerror(error.errno or 0)}. "
                        "Give a free port, and an IP address of this machine."
                    ) from None
                yield socket
        finally:
            authenticator.stop()
