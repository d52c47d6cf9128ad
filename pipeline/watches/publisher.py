"""Telling the world of events: ZeroMQ, a webhook, and the caller of `run`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

import zmq

from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.transport.guard import guarded_socket
from pipeline.transport.local_socket import short_name, socket_path
from pipeline.watches.courier import Courier
from pipeline.watches.events import Event
from pipeline.watches.webhook import Webhook

LINGER_MS = 1000


def events_address(site: str | os.PathLike[str]) -> str:
    """The local ZeroMQ address on which a run publishes. Only the site's owner can reach it."""
    return f"ipc://{socket_path(site, 'events')}"


class Publisher:
    """A context manager, inside the hub's `socket_folder`. `publish` never waits."""

    def __init__(
        self, site: Site, settings: Settings, on_event: Callable[[Event], object] | None = None
    ) -> None:
        self._site, self._address = site, settings.watches.events
        self._couriers = []
        if settings.watches.webhook:
            self._couriers.append(Courier("the webhook", Webhook(settings.watches.webhook).post))
        if on_event:
            self._couriers.append(Courier("the output", on_event))

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._sockets = [stack.enter_context(_local_socket(self._site))]
            if self._address:
                remote = guarded_socket(self._site, zmq.PUB, self._address)
                self._sockets.append(stack.enter_context(remote))
            for socket in self._sockets:
                stack.callback(socket.close, LINGER_MS)
            for courier in self._couriers:
                stack.enter_context(courier)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def publish(self, event: Event) -> None:
        for socket in self._sockets:
            socket.send_string(event.to_json())  # a PUB socket drops rather than waits
        for courier in self._couriers:
            courier.send(event)


@contextmanager
def _local_socket(site: Site) -> Iterator[zmq.Socket[bytes]]:
    with (
        short_name(socket_path(site, "events")) as name,
        zmq.Context() as context,
        context.socket(zmq.PUB) as socket,
    ):
        socket.bind(f"ipc://{name}")
        yield socket
