"""CURVE keys: a site's own, and the list of workers that it lets in."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import zmq
from filelock import FileLock

from pipeline import audit
from pipeline.site import Site
from reid.atomic import replacing

MAX_KEY_FILE_BYTES = 1 << 20
_NAME = r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z"
_ADDRESS = re.compile(r"(?:tcp://)?(?P<host>[\w.*-]+|\[[0-9a-f:.]+\]):(?P<port>\d{1,5})", re.I)
_Z85 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]


class WorkerKey(msgspec.Struct, frozen=True):
    """A worker's key file: its own secret key, and the public key of the hub that it trusts."""

    name: Annotated[str, msgspec.Meta(pattern=_NAME)]
    secret: _Z85
    hub: _Z85

    def __repr__(self) -> str:
        return f"WorkerKey({self.name!r})"

    def apply(self, socket: zmq.Socket) -> None:
        """Make a socket that has yet to connect a client of the hub."""
        socket.curve_secretkey = self.secret.encode()
        socket.curve_publickey = zmq.curve_public(self.secret.encode())
        socket.curve_serverkey = self.hub.encode()


class AllowedWorker(msgspec.Struct, frozen=True):
    """An entry of the allow-list. With no `cameras`, the worker may use any name."""

    name: str
    public: _Z85
    cameras: tuple[str, ...] = ()


class _Keyring(msgspec.Struct):
    secret: _Z85
    workers: list[AllowedWorker] = []


def make_key(
    site: str | os.PathLike[str],
    name: str,
    out: str | os.PathLike[str],
    cameras: Sequence[str] = (),
) -> None:
    """Allow a new worker, for some cameras or any, and write the file that it needs to `out`."""
    if not re.match(_NAME, name):
        raise ValueError(f"{name!r} cannot name a worker. Use up to 64 letters, digits and . _ -")
    if Path(out).exists():
        raise FileExistsError(f"{out} exists already. Name another file for the key.")
    with _editing(site) as keyring:
        if any(worker.name == name for worker in keyring.workers):
            raise ValueError(f"The site has a key for {name} already. Revoke that one first.")
        public, secret = (half.decode() for half in zmq.curve_keypair())
        hub = zmq.curve_public(keyring.secret.encode()).decode()
        _write(Path(out), WorkerKey(name, secret, hub))
        keyring.workers.append(AllowedWorker(name, public, tuple(cameras)))
    audit.record(site, "allow worker", name=name, cameras=list(cameras))


def revoke_key(site: str | os.PathLike[str], name: str) -> None:
    """Take a worker off the allow-list. A running hub refuses its next message."""
    with _editing(site) as keyring:
        if all(worker.name != name for worker in keyring.workers):
            raise ValueError(f"The site has no key for {name!r}. `retrace key list` names them.")
        keyring.workers = [worker for worker in keyring.workers if worker.name != name]
    audit.record(site, "revoke worker", name=name)


def allowed_workers(site: str | os.PathLike[str]) -> list[AllowedWorker]:
    file = keyring_file(site)
    return _read(file, _Keyring).workers if file.exists() else []


def read_key(file: str | os.PathLike[str]) -> WorkerKey:
    return _read(Path(file), WorkerKey)


def tcp_address(text: str) -> str:
    """HOST:PORT as ZeroMQ wants it.

    >>> tcp_address("hub.example:7447")
    'tcp://hub.example:7447'
    """
    found = _ADDRESS.fullmatch(text.strip())
    if not (found and 0 < int(found["port"]) < 2**16):
        raise ValueError(f"{text!r} is not an address. Write HOST:PORT, as in 10.0.0.2:7447.")
    return f"tcp://{found['host']}:{found['port']}"


def hub_secret(site: str | os.PathLike[str]) -> str:
    """The site's own secret key, which is made if need be."""
    with _editing(site) as keyring:
        return keyring.secret


def keyring_file(site: str | os.PathLike[str]) -> Path:
    return Site(site).folder / "keys.json"


@contextmanager
def _editing(site: str | os.PathLike[str]) -> Iterator[_Keyring]:
    file = keyring_file(site)
    with FileLock(file.with_name(".keys.lock"), mode=0o600):
        before = _read(file, _Keyring) if file.exists() else None
        secret = before.secret if before else zmq.curve_keypair()[1].decode()
        keyring = _Keyring(secret, list(before.workers) if before else [])
        yield keyring
        if keyring != before:
            _write(file, keyring)


def _read[T](file: Path, kind: type[T]) -> T:
    try:
        with file.open(encoding="utf-8-sig") as text:
            return msgspec.json.decode(text.read(MAX_KEY_FILE_BYTES), type=kind)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} is not as `retrace key add` writes it: {error}.") from None
    except OSError as error:
        raise OSError(f"Cannot read the key file {file}: {error.strerror}.") from None


def _write(file: Path, content: msgspec.Struct) -> None:
    with replacing(file, mode=0o600) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
