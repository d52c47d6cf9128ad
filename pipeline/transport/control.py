"""Questions to a site's running hub, from other threads and processes of the same user.

A plain Unix socket rather than ZeroMQ, since the asker must know at once whether a hub is there,
and whether it can have heard the question.
"""

import logging
import os
import selectors
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, msgpack

from pipeline.transport.local_socket import short_name, socket_path

log = logging.getLogger(__name__)

MAX_QUESTION_BYTES = 64 << 20
_READY = b"?"


_desks: dict[tuple[int, Path], Desk] = {}  # by thread and site


class NoHub(ConnectionError):
    """No run is writing to the site, so the question was not heard."""


class _Answer(Struct):
    value: Raw = Raw(msgpack.encode(None))
    error: tuple[str, str] | None = None  # its class and its message


def ask(site: str | os.PathLike[str], topic: str, *arguments: object, reply: Any = Any) -> Any:
    """The hub's answer, as the type `reply`. What the hub raises is raised here."""
    question = msgpack.encode((topic, arguments))
    if len(question) > MAX_QUESTION_BYTES:
        raise ValueError(f"A request of {len(question):,} bytes is too large. Send less at once.")
    # A callback on the hub's own thread would wait for itself.
    own = _desks.get(_here(site))
    answer = msgpack.decode(own.answer(question) if own else _send(site, question), type=_Answer)
    if answer.error:
        raise (subclass_named(Exception, answer.error[0]) or RuntimeError)(answer.error[1])
    return msgpack.decode(answer.value, type=reply)


def has_hub(site: str | os.PathLike[str]) -> bool:
    """Whether a run takes questions for the site. It does not wait for a busy one."""
    with socket.socket(socket.AF_UNIX) as connection:
        return _connect(connection, site)


def _connect(connection: socket.socket, site: str | os.PathLike[str]) -> bool:
    try:
        with short_name(socket_path(site, "control")) as name:
            connection.connect(name)
    except FileNotFoundError, ConnectionError:
        return False
    return True


def _here(site: str | os.PathLike[str]) -> tuple[int, Path]:
    return threading.get_ident(), Path(site).resolve()


def _send(site: str | os.PathLike[str], question: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        heard, received = False, b""
        with suppress(ConnectionError):
            heard = _connect(connection, site) and connection.recv(1) == _READY
        if not heard:
            raise NoHub(f"No run is writing to {os.fspath(site)}.")
        with suppress(ConnectionError), connection.makefile("rb") as stream:
            connection.sendall(question)
            connection.shutdown(socket.SHUT_WR)
            received = stream.read()
    if not received:
        raise OSError(f"The run on {os.fspath(site)} ended before it answered. Check, then repeat.")
    return received


def full_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def subclass_named[T](base: type[T], name: str) -> type[T] | None:
    """The class with that `full_name`, among those already imported."""
    if full_name(base) == name:
        return base
    return next(filter(None, (subclass_named(kind, name) for kind in base.__subclasses__())), None)


class Desk:
    """The hub's end. It answers on the hub's own thread, between batches."""

    def __init__(
        self, listener: socket.socket, topics: Mapping[str, Callable[..., object]]
    ) -> None:
        self._listener, self._topics = listener, topics
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)

    def fileno(self) -> int:
        """Readable when `serve` has something to do."""
        return self._selector.fileno()

    def serve(self) -> None:
        for key, _ in self._selector.select(0):
            if key.data is None:
                self._greet()
            else:
                self._listen(*key.data)

    def answer(self, question: bytes) -> bytes:
        try:
            topic, arguments = msgpack.decode(question, type=tuple[str, list])
            answer = _Answer(Raw(msgpack.encode(self._topics[topic](*arguments))))
        except (ValueError, OSError) as error:
            text = str(error).encode(errors="replace").decode()  # paths need not be UTF-8
            answer = _Answer(error=(full_name(type(error)), text))
        except Exception as error:
            log.exception("A request to the hub failed.")
            answer = _Answer(error=(full_name(RuntimeError), repr(error)))
        return msgpack.encode(answer)

    def close(self) -> None:
        """Turn newcomers away, and answer those who were told to ask."""
        self._selector.unregister(self._listener)
        self._listener.close()
        while self._selector.get_map() and self._selector.select(1):
            self.serve()
        for key in self._selector.get_map().values():
            key.data[0].close()
        self._selector.close()

    def _greet(self) -> None:
        connection, _ = self._listener.accept()
        connection.settimeout(5)
        self._selector.register(connection, selectors.EVENT_READ, (connection, bytearray()))
        with suppress(OSError):
            connection.sendall(_READY)

    def _listen(self, connection: socket.socket, question: bytearray) -> None:
        with suppress(OSError):  # an asker who left is no concern of the hub's
            more = connection.recv(1 << 20)
            question += more
            if more and len(question) <= MAX_QUESTION_BYTES:
                return
            if question and not more:
                connection.sendall(self.answer(bytes(question)))
        self._selector.unregister(connection)
        connection.close()


@contextmanager
def answering(
    site: str | os.PathLike[str], topics: Mapping[str, Callable[..., object]]
) -> Iterator[Desk]:
    """Take questions inside a `socket_folder`; each topic's function gets the asker's arguments."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        with short_name(socket_path(site, "control")) as name:
            listener.bind(name)
        listener.listen(socket.SOMAXCONN)
        desk = _desks[_here(site)] = Desk(listener, topics)
        stack.callback(_desks.pop, _here(site))
        stack.callback(desk.close)
        yield desk
